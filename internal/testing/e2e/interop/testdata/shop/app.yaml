apiVersion: lanyard.dev/v1
kind: Application
name: shop
version: 1.0.0
config:
  release: {type: integer, required: true}
  password: {type: secret, required: true}
components:
  - name: web
    helm:
      chart: ./chart
      values: {release: "${{ config.release }}", password: "${{ config.password }}"}
