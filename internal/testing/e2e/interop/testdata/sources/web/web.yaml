apiVersion: v1
kind: ConfigMap
metadata: {name: cluster}
data:
  minor: ${{ string(cluster.minor) }}
  hasIssuers: ${{ string("cert-manager.io/v1/Issuer" in cluster.apiVersions) }}
---
apiVersion: v1
kind: Service
metadata: {name: web}
spec:
  selector: {app: web}
  ports: [{port: 80}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  selector:
    matchLabels: {app: web}
  template:
    metadata:
      labels: {app: web}
    spec:
      terminationGracePeriodSeconds: 1
      containers:
        - name: web
          image: lab.test/busybox:1
          command: [sh, -c, 'mkdir /www; cd /www; echo "$URL" >url; echo "$CERTIFICATE" >certificate; echo "$REGISTRY" >registry; httpd -f']
          readinessProbe: {tcpSocket: {port: 80}, periodSeconds: 1}
          env:
            - {name: URL, value: "db://app:${{ config.password }}@db"}
            - {name: CERTIFICATE, value: "${{ config.tls.cert }}"}
            - {name: REGISTRY, value: "${{ config.registry.dockerconfigjson }}"}
---
apiVersion: batch/v1
kind: Job
metadata:
  name: goodbye
  annotations: {helm.sh/hook: pre-delete}
spec:
  template:
    spec:
      restartPolicy: OnFailure
      containers: [{name: job, image: "lab.test/busybox:1", command: ["true"]}]
