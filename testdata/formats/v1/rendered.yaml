# What files/install.yaml rendered. Recipes, the stores' settings, PushSecrets, the agent and the console are cut down to
# their names and selectors, as a later Lanyard may write the rest in another way.
apiVersion: v1
kind: ServiceAccount
metadata:
  labels:
    lanyard.dev/installation: whole
    lanyard.dev/role: console
  name: whole-console
---
apiVersion: v1
kind: ServiceAccount
metadata:
  labels:
    lanyard.dev/installation: whole
    lanyard.dev/role: agent
  name: whole-agent-019ec95a
---
apiVersion: v1
kind: ServiceAccount
metadata:
  annotations:
    iam.gke.io/gcp-service-account: mail@example.iam.gserviceaccount.com
    lanyard.dev/field: config.mail
  labels:
    lanyard.dev/installation: whole
    lanyard.dev/role: account
  name: whole-mail-account-15e959f3
  namespace: everything
---
apiVersion: v1
kind: ServiceAccount
metadata:
  annotations:
    eks.amazonaws.com/role-arn: arn:aws:iam::111122223333:role/queue
    lanyard.dev/field: config.queue
  labels:
    lanyard.dev/installation: whole
    lanyard.dev/role: account
  name: whole-queue-account-53391b9c
  namespace: everything
---
apiVersion: v1
kind: ServiceAccount
metadata:
  annotations:
    azure.workload.identity/client-id: 00000000-0000-0000-0000-000000000001
    azure.workload.identity/tenant-id: 00000000-0000-0000-0000-000000000002
    lanyard.dev/field: config.search
  labels:
    lanyard.dev/installation: whole
    lanyard.dev/role: account
  name: whole-search-account-87f3064e
  namespace: everything
---
apiVersion: v1
data:
  .dockerconfigjson: eyJhdXRocyI6eyJyZWdpc3RyeS5leGFtcGxlLmNvbSI6eyJ1c2VybmFtZSI6InB1bGxlciIsInBhc3N3b3JkIjoibWFkZS11cC1wdWxsIiwiYXV0aCI6ImNIVnNiR1Z5T20xaFpHVXRkWEF0Y0hWc2JBPT0ifX19
  password: bWFkZS11cC1wdWxs
  server: cmVnaXN0cnkuZXhhbXBsZS5jb20=
  username: cHVsbGVy
kind: Secret
metadata:
  annotations:
    lanyard.dev/field: config.registry
  labels:
    lanyard.dev/installation: whole
    lanyard.dev/role: inline
  name: whole-registry-inline-90e62af9
  namespace: everything
type: kubernetes.io/dockerconfigjson
---
apiVersion: v1
data:
  value: bWFkZS11cC1iYXJl
kind: Secret
metadata:
  annotations:
    lanyard.dev/field: config.tokens[bare]
  labels:
    lanyard.dev/installation: whole
    lanyard.dev/role: inline
  name: whole-tokens-bare-inline-3044c113
  namespace: everything
type: Opaque
---
apiVersion: v1
data:
  value: bWFkZS11cC1lbnY=
kind: Secret
metadata:
  annotations:
    lanyard.dev/field: config.tokens[env]
  labels:
    lanyard.dev/installation: whole
    lanyard.dev/role: inline
  name: whole-tokens-env-inline-9fae452d
  namespace: everything
type: Opaque
---
apiVersion: v1
data:
  value: bWFkZS11cC1maWxl
kind: Secret
metadata:
  annotations:
    lanyard.dev/field: config.tokens[file]
  labels:
    lanyard.dev/installation: whole
    lanyard.dev/role: inline
  name: whole-tokens-file-inline-987406a5
  namespace: everything
type: Opaque
---
apiVersion: v1
data:
  value: bWFkZS11cC12YWx1ZQ==
kind: Secret
metadata:
  annotations:
    lanyard.dev/field: config.tokens[value]
  labels:
    lanyard.dev/installation: whole
    lanyard.dev/role: inline
  name: whole-tokens-value-inline-6347d63d
  namespace: everything
type: Opaque
---
apiVersion: v1
kind: Secret
metadata:
  labels:
    lanyard.dev/installation: whole
    lanyard.dev/role: recipe
  name: whole-site-recipe-9ed1fd51
---
apiVersion: v1
kind: Secret
metadata:
  labels:
    lanyard.dev/installation: whole
    lanyard.dev/role: recipe
  name: whole-console-recipe-51cb60fb
---
apiVersion: v1
kind: Secret
metadata:
  labels:
    lanyard.dev/installation: whole
    lanyard.dev/role: recipe
  name: whole-inner-tls-generated-013790a7-recipe-6178cb68
---
apiVersion: v1
kind: Secret
metadata:
  labels:
    lanyard.dev/installation: whole
    lanyard.dev/role: recipe
  name: whole-cookie-key-generated-986f04f3-recipe-f21d6cb4
---
apiVersion: v1
kind: Secret
metadata:
  labels:
    lanyard.dev/installation: whole
    lanyard.dev/role: recipe
  name: whole-signing-key-generated-a6a84119-recipe-c19ae09a
---
apiVersion: v1
kind: Secret
metadata:
  labels:
    lanyard.dev/installation: whole
    lanyard.dev/role: recipe
  name: whole-sso-lab-secret-store-e99a2937-recipe-a563dfd2
---
apiVersion: v1
kind: Secret
metadata:
  labels:
    lanyard.dev/installation: whole
    lanyard.dev/role: recipe
  name: whole-tokens-stored-store-70be0436-recipe-003d58d6
---
apiVersion: v1
kind: Secret
metadata:
  labels:
    lanyard.dev/installation: whole
    lanyard.dev/role: recipe
  name: whole-database-connection-6da66530-recipe-d2133f55
---
apiVersion: v1
kind: ConfigMap
metadata:
  labels:
    lanyard.dev/installation: whole
    lanyard.dev/role: stores
  name: whole-stores-fd42e76d
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  labels:
    lanyard.dev/installation: whole
    lanyard.dev/role: console
  name: whole-console
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  labels:
    lanyard.dev/installation: whole
    lanyard.dev/role: agent
  name: whole-agent-019ec95a
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  labels:
    lanyard.dev/installation: whole
    lanyard.dev/role: console
  name: whole-console
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  labels:
    lanyard.dev/installation: whole
    lanyard.dev/role: agent
  name: whole-agent-019ec95a
---
apiVersion: v1
kind: Service
metadata:
  labels:
    lanyard.dev/installation: whole
    lanyard.dev/role: console
  name: whole-console
spec:
  selector:
    lanyard.dev/installation: whole
    lanyard.dev/role: console
---
apiVersion: apps/v1
kind: Deployment
metadata:
  labels:
    lanyard.dev/installation: whole
    lanyard.dev/role: console
  name: whole-console
spec:
  selector:
    matchLabels:
      lanyard.dev/installation: whole
      lanyard.dev/role: console
---
apiVersion: apps/v1
kind: Deployment
metadata:
  labels:
    lanyard.dev/installation: whole
    lanyard.dev/role: agent
  name: whole-agent-019ec95a
spec:
  selector:
    matchLabels:
      lanyard.dev/installation: whole
      lanyard.dev/role: agent
---
apiVersion: external-secrets.io/v1
kind: ExternalSecret
metadata:
  annotations:
    lanyard.dev/field: config.sso[partner].secret
  labels:
    lanyard.dev/installation: whole
    lanyard.dev/role: external
  name: whole-sso-partner-secret-external-62ff41c8
  namespace: everything
spec:
  data:
  - remoteRef:
      key: sso
      property: pw
    secretKey: password
  - remoteRef:
      key: sso
      property: username
    secretKey: username
  refreshInterval: 1h
  secretStoreRef:
    kind: SecretStore
    name: vault
  target:
    name: whole-sso-partner-secret-external-62ff41c8
    template:
      mergePolicy: Merge
      type: kubernetes.io/basic-auth
---
apiVersion: cert-manager.io/v1
kind: Certificate
metadata:
  annotations:
    lanyard.dev/field: config.tls
  labels:
    lanyard.dev/installation: whole
    lanyard.dev/role: certificate
  name: whole-tls-certificate-167b7d24
  namespace: everything
spec:
  dnsNames:
  - whole.example.com
  issuerRef:
    group: cert-manager.io
    kind: ClusterIssuer
    name: ca
  secretName: whole-tls-certificate-167b7d24
---
apiVersion: external-secrets.io/v1
kind: ExternalSecret
metadata:
  annotations:
    lanyard.dev/field: config.tokens[external]
  labels:
    lanyard.dev/installation: whole
    lanyard.dev/role: external
  name: whole-tokens-external-external-6c7a3621
  namespace: everything
spec:
  data:
  - remoteRef:
      key: tokens
      property: external
    secretKey: value
  secretStoreRef:
    kind: ClusterSecretStore
    name: vault
  target:
    name: whole-tokens-external-external-6c7a3621
---
apiVersion: external-secrets.io/v1alpha1
kind: PushSecret
metadata:
  labels:
    lanyard.dev/installation: whole
    lanyard.dev/role: connection
  name: whole-whole-database-aws-cluster-secret-sto-connection-cd4674dc
  namespace: everything
---
apiVersion: v1
data:
  debug: "on"
  domain: whole.example.com
  extra: operator
  from: file
  literal: ${{ x }}
  note: "0123"
  patched: by-file
kind: ConfigMap
metadata:
  labels:
    lanyard.dev/installation: whole
  name: site
  namespace: everything
---
apiVersion: apps/v1
kind: Deployment
metadata:
  annotations:
    lanyard.dev/restart-on: '[{"secret":"pg","key":"pw","fields":["config.database.login"]},{"secret":"site","key":"basic","fields":["config.sso[corp].secret"]},{"secret":"site","key":"database","fields":["config.database.login"]},{"secret":"site","key":"digest","fields":["config.tokens[bare]"]},{"secret":"site","key":"hash","fields":["config.tokens[value]"]},{"secret":"site","key":"settings","fields":["config.sessionKey"]},{"secret":"site","key":"url","fields":["config.database.login"]},{"secret":"site","key":"users","fields":["config.tokens[env]"]},{"secret":"whole-inner-tls-generated-013790a7","key":"ca.crt","fields":["config.innerTLS"]},{"secret":"whole-signing-key-generated-a6a84119","key":"value","fields":["config.signingKey"]},{"secret":"whole-sso-lab-secret-store-e99a2937","key":"password","fields":["config.sso[lab].secret"]},{"secret":"whole-sso-partner-secret-external-62ff41c8","key":"password","fields":["config.sso[partner].secret"]},{"secret":"whole-tls-certificate-167b7d24","key":"tls.crt","fields":["config.tls"]},{"secret":"whole-tokens-external-external-6c7a3621","key":"value","fields":["config.tokens[external]"]},{"secret":"whole-tokens-file-inline-987406a5","key":"value","fields":["config.tokens[file]"]},{"secret":"whole-tokens-stored-store-70be0436","key":"value","fields":["config.tokens[stored]"]}]'
    patched: "yes"
  labels:
    lanyard.dev/installation: whole
    tier: web
  name: site
  namespace: everything
spec:
  minReadySeconds: 10
  replicas: 3
  selector:
    matchLabels:
      app: web
  template:
    metadata:
      labels:
        app: web
    spec:
      containers:
      - env:
        - name: basic
          valueFrom:
            secretKeyRef:
              key: basic
              name: site
        - name: cert
          valueFrom:
            secretKeyRef:
              key: tls.crt
              name: whole-tls-certificate-167b7d24
        - name: database
          valueFrom:
            secretKeyRef:
              key: pw
              name: pg
        - name: digest
          valueFrom:
            secretKeyRef:
              key: digest
              name: site
        - name: external
          valueFrom:
            secretKeyRef:
              key: value
              name: whole-tokens-external-external-6c7a3621
        - name: file
          valueFrom:
            secretKeyRef:
              key: value
              name: whole-tokens-file-inline-987406a5
        - name: hash
          valueFrom:
            secretKeyRef:
              key: hash
              name: site
        - name: inner
          valueFrom:
            secretKeyRef:
              key: ca.crt
              name: whole-inner-tls-generated-013790a7
        - name: second
          valueFrom:
            secretKeyRef:
              key: password
              name: whole-sso-partner-secret-external-62ff41c8
        - name: settings
          valueFrom:
            secretKeyRef:
              key: settings
              name: site
        - name: signing
          valueFrom:
            secretKeyRef:
              key: value
              name: whole-signing-key-generated-a6a84119
        - name: stored
          valueFrom:
            secretKeyRef:
              key: value
              name: whole-tokens-stored-store-70be0436
        - name: third
          valueFrom:
            secretKeyRef:
              key: password
              name: whole-sso-lab-secret-store-e99a2937
        - name: url
          valueFrom:
            secretKeyRef:
              key: url
              name: site
        - name: users
          valueFrom:
            secretKeyRef:
              key: users
              name: site
        envFrom:
        - secretRef:
            name: site
        image: registry.example.com/mirror/docker.io/library/web:1
        name: web
      imagePullSecrets:
      - name: whole-registry-inline-90e62af9
      - name: mirror
---
apiVersion: v1
kind: Pod
metadata:
  labels:
    azure.workload.identity/use: "true"
    lanyard.dev/installation: whole
  name: storage
  namespace: everything
spec:
  containers:
  - image: registry.example.com/mirror/docker.io/library/app:1
    name: app
  imagePullSecrets:
  - name: whole-registry-inline-90e62af9
  - name: mirror
  serviceAccountName: writer
---
apiVersion: v1
kind: Pod
metadata:
  labels:
    lanyard.dev/installation: whole
  name: queue
  namespace: everything
spec:
  containers:
  - image: registry.example.com/mirror/docker.io/library/app:1
    name: app
  imagePullSecrets:
  - name: whole-registry-inline-90e62af9
  - name: mirror
  serviceAccountName: whole-queue-account-53391b9c
---
apiVersion: v1
data:
  account: writer
  names: whole everything whole 1.10 v1.34.0
  source: secretRef pg pw
kind: ConfigMap
metadata:
  labels:
    lanyard.dev/installation: whole
  name: facts
  namespace: everything
---
apiVersion: v1
kind: Pod
metadata:
  labels:
    lanyard.dev/installation: whole
  name: mail
  namespace: everything
spec:
  containers:
  - image: registry.example.com/mirror/docker.io/library/app:1
    name: app
  imagePullSecrets:
  - name: whole-registry-inline-90e62af9
  - name: mirror
  serviceAccountName: whole-mail-account-15e959f3
---
apiVersion: v1
kind: Pod
metadata:
  labels:
    azure.workload.identity/use: "true"
    lanyard.dev/installation: whole
  name: search
  namespace: everything
spec:
  containers:
  - image: registry.example.com/mirror/docker.io/library/app:1
    name: app
  imagePullSecrets:
  - name: whole-registry-inline-90e62af9
  - name: mirror
  serviceAccountName: whole-search-account-87f3064e
---
apiVersion: v1
kind: Pod
metadata:
  labels:
    lanyard.dev/installation: whole
  name: cache
  namespace: everything
spec:
  containers:
  - env:
    - name: KEY
      valueFrom:
        secretKeyRef:
          key: token
          name: cache
    image: registry.example.com/mirror/docker.io/library/app:1
    name: app
  imagePullSecrets:
  - name: whole-registry-inline-90e62af9
  - name: mirror
