# An OpenShift cluster in the subnets of shop/network.json.
apiVersion: v1
baseDomain: example.com
metadata:
  name: prod
controlPlane:
  name: master
  replicas: 3
compute:
- name: worker
  replicas: 4
  platform:
    aws:
      type: m6i.large
platform:
  aws:
    region: us-east-1
    amiID: ami-0123456789abcdef0
    userTags: {team: shop}
    subnets:
    - subnet-03ebea2fe268669cf
    - subnet-0e975fa82863d6b53
    - subnet-00be38e57bcad0c2f
    - subnet-0921acbb19bd881f9
    - subnet-05da52d397433288b
    - subnet-0ef4cce1abc9954e2
publish: External
