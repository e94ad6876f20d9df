resources: [../beside-capa/components.yaml]
