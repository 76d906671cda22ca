resources: [pods.yaml]
