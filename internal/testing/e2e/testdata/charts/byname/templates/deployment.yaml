apiVersion: apps/v1
kind: Deployment
metadata: {name: app}
spec:
  selector: {matchLabels: {app: app}}
  template:
    metadata:
      labels: {app: app}
    spec:
      containers:
        - name: app
          image: app
          env:
            - {name: A, valueFrom: {secretKeyRef: {name: in-role, key: password}}}
            - {name: B, valueFrom: {secretKeyRef: {name: declared, key: password}}}
            - {name: C, valueFrom: {secretKeyRef: {name: mounted, key: password}}}
