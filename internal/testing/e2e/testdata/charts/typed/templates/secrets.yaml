apiVersion: v1
kind: Secret
metadata: {name: pull}
type: kubernetes.io/dockerconfigjson
stringData:
  {{- $auth := dict "password" .Values.password "auth" (printf "app:%s" .Values.password | b64enc) }}
  .dockerconfigjson: {{ dict "auths" (dict "registry.test" $auth) | toJson | quote }}
---
apiVersion: v1
kind: Secret
metadata: {name: tls}
type: kubernetes.io/tls
stringData:
  tls.crt: public
  tls.key: {{ .Values.password }}
