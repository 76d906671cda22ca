apiVersion: v1
kind: Secret
metadata:
  name: wiki-tls
  annotations: {kots.io/when: '{{repl ConfigOptionEquals "use_tls" "1" }}'}
data:
  tls.key: '{{repl ConfigOption "tls_key" }}'
