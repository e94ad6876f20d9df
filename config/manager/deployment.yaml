apiVersion: apps/v1
kind: Deployment
metadata:
  name: berth-manager
spec:
  replicas: 1
  selector:
    matchLabels:
      app.kubernetes.io/name: berth
  template:
    metadata:
      labels:
        app.kubernetes.io/name: berth
    spec:
      serviceAccountName: berth-manager
      terminationGracePeriodSeconds: 30
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        fsGroup: 65532
        seccompProfile:
          type: RuntimeDefault
      tolerations:
        - key: node-role.kubernetes.io/control-plane
          effect: NoSchedule
      containers:
        - name: manager
          image: berth
          # Not in args, because tools that add flags may reorder those.
          command: [/berth, manager]
          args:
            - --leader-elect
            - --health-addr=:9440
            - --diagnostics-address=:8443
          env:
            - name: AWS_SHARED_CREDENTIALS_FILE
              value: /etc/berth/aws/credentials
          ports:
            - {name: healthz, containerPort: 9440}
            - {name: metrics, containerPort: 8443}
          readinessProbe:
            httpGet: {path: /readyz, port: healthz}
          livenessProbe:
            httpGet: {path: /healthz, port: healthz}
          resources:
            requests: {cpu: 50m, memory: 128Mi}
            limits: {memory: 1Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          terminationMessagePolicy: FallbackToLogsOnError
          volumeMounts:
            - {name: credentials, mountPath: /etc/berth/aws, readOnly: true}
      volumes:
        - name: credentials
          secret:
            secretName: berth-credentials
            # IRSA and Pod Identity need none.
            optional: true
