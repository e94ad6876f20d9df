resources: [components.yaml]
components: [../../../../config/beside-capa]
