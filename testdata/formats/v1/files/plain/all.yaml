apiVersion: v1
kind: Pod
metadata: {name: mail}
spec:
  containers:
    - {name: app, image: "app:1", env: [{name: KEY, value: "${{ config.mail }}"}]}
---
apiVersion: v1
kind: Pod
metadata: {name: search}
spec:
  containers:
    - {name: app, image: "app:1", env: [{name: KEY, value: "${{ config.search }}"}]}
---
apiVersion: v1
kind: Pod
metadata: {name: cache}
spec:
  containers:
    - {name: app, image: "app:1", env: [{name: KEY, value: "${{ config.cache }}"}]}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: facts, annotations: {lanyard.dev/when: config.debug}}
data:
  names: ${{ installation.name }} ${{ installation.namespace }} ${{ app.name }} ${{ app.version }} ${{ cluster.kubeVersion }}
  source: ${{ source(config.database.login) }} ${{ secretName(config.database.login) }} ${{ secretKey(config.database.login.password) }}
  account: ${{ serviceAccountName(config.storage) }}
