apiVersion: lanyard.dev/v1
kind: Application
name: recursion
version: 1.0.0
config:
  recurse: {type: boolean, required: true}
components:
  - name: recursion
    helm:
      chart: ./chart
      values:
        recurse: ${{ config.recurse }}
