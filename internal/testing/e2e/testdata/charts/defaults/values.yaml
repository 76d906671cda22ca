admin:
  password: changeit
  existingSecret: ""
allowEmptyPassword: "yes"
tlsSecret: app-tls
secretKey: password
unused:
  password: never-rendered
