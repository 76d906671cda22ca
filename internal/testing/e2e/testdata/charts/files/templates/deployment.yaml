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
          volumeMounts:
            - {name: secret, mountPath: /secret}
            - {name: configmap, mountPath: /configmap}
      volumes:
        - {name: secret, secret: {secretName: app}}
        - {name: configmap, configMap: {name: app, defaultMode: 0440}}
