# The keys that would keep app.yaml from rendering offline.
apiVersion: lanyard.dev/v1
kind: Application
name: imported
version: 1.0.0
todo: [Translate this by hand.]
components:
  - {name: fetched, helm: {repo: "https://charts.example.com", chart: extra, version: 2.0.0}}
