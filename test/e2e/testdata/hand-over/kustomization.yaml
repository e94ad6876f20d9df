resources: [../beside-capa/components.yaml]
components: [../../../../config/hand-over]
