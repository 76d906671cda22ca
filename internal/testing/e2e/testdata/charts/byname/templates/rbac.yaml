apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: app}
rules: [{apiGroups: [""], resources: [secrets], resourceNames: [in-role], verbs: [get]}]
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: app}
secrets: [{name: mounted}]
