# Each service is five objects, and reads one of the passwords.
services: 1
passwords: []
image: registry.example.com/service
resources:
  requests: {cpu: 50m, memory: 64Mi}
  limits: {memory: 256Mi}
securityContext:
  runAsNonRoot: true
  allowPrivilegeEscalation: false
  capabilities: {drop: [ALL]}
settings:
  log: {level: info, format: json}
  server: {port: 8080, timeouts: {read: 30s, write: 30s}}
