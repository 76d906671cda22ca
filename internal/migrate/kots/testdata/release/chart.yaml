apiVersion: kots.io/v1beta2
kind: HelmChart
metadata: {name: wiki}
spec:
  chart: {name: wiki, chartVersion: 1.0.0}
  weight: 5
  helmUpgradeFlags: [--wait, --timeout, 90s]
  values:
    replicas: repl{{ ConfigOption "replicas" }}
    replicasText: '{{repl ConfigOption "replicas" }}'
    url: {{repl ConfigOption "url" | quote }}
    secure: repl{{ if ConfigOptionEquals "use_tls" "1" }}truerepl{{ else }}falserepl{{ end }}
    flag: repl{{ ConfigOption "use_tls" | ParseBool }}
    registry: 'repl{{ HasLocalRegistry | ternary LocalRegistryHost "images.example.com" }}'
    database: 'repl{{ $host := ConfigOption "db_host" }}repl{{ printf "%s.%s:5432" $host Namespace }}'
    password: '{{repl ConfigOption "db_password" }}'
    mail: repl{{ not (empty (ConfigOption "smtp_password")) }}
    literal: ${{ not an expression }}
  optionalValues:
    - when: 'repl{{ and (ConfigOptionEquals "use_tls" "1") (not (eq Distribution "openshift")) }}'
      recursiveMerge: true
      values:
        cert: repl{{ print `|` }}repl{{ ConfigOptionData "tls_cert" | nindent 10 }}
---
apiVersion: kots.io/v1beta1
kind: HelmChart
metadata: {name: database}
spec:
  chart: {name: wiki, chartVersion: 1.0.0, releaseName: db}
  exclude: '{{repl ConfigOptionEquals "db_type" "external" }}'
  weight: -1
