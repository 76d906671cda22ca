admin:
  password: changeit
  existingSecret: ""
tlsSecret: app-tls
secretKey: password
unused:
  password: never-rendered
