apiVersion: v1
kind: Pod
metadata: {name: storage}
spec:
  containers:
    - {name: app, image: "app:1", env: [{name: KEY, value: "${{ config.storage.key }}"}]}
---
apiVersion: v1
kind: Pod
metadata: {name: queue}
spec:
  containers:
    - {name: app, image: "app:1", env: [{name: KEY, value: "${{ config.queue }}"}]}
