apiVersion: kots.io/v1beta1
kind: Application
metadata: {name: Wiki}
spec: {title: Team wiki}
---
apiVersion: kots.io/v1beta1
kind: Config
metadata: {name: wiki}
spec:
  groups:
    - name: site
      title: Site
      items:
        - {name: intro, type: label, title: Where people find it.}
        - name: host-name
          title: Host
          required: true
          validation: {regex: {pattern: '^[a-z.]+$', message: Lowercase only.}}
        - {name: url, type: text, readonly: true, default: 'https://repl{{ ConfigOption "host-name" }}/'}
        - {name: replicas, type: text, default: "2", props: {unknown: key}}
        - {name: use_tls, type: bool, default: "0"}
        - {name: tls_cert, type: file, when: &tls '{{repl ConfigOptionEquals "use_tls" "1" }}'}
        - {name: tls_key, type: file, when: *tls}
    - name: database
      items:
        - name: db_type
          type: select_one
          default: embedded
          items: [{name: embedded, title: Embedded}, {name: external, title: External}]
        - {name: db_host, type: text, default: postgres, when: 'repl{{ ne (ConfigOption "db_type") "embedded" }}'}
        - {name: db_password, type: password, hidden: true, value: '{{repl RandomString 24 "[a-z0-9]" }}'}
        - {name: smtp_password, type: password}
