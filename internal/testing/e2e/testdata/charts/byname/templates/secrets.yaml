apiVersion: v1
kind: Secret
metadata: {name: unseen, labels: {watched: "yes"}}
stringData:
  password: {{ .Values.password }}
  plain: text
  filledByApp: ""
---
apiVersion: v1
kind: Secret
metadata: {name: in-role}
stringData:
  password: {{ .Values.password }}
---
apiVersion: v1
kind: Secret
metadata: {name: declared}
stringData:
  password: {{ .Values.password }}
---
apiVersion: v1
kind: Secret
metadata: {name: mounted}
stringData:
  password: {{ .Values.password }}
