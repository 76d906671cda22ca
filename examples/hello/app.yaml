apiVersion: lanyard.dev/v1
kind: Application
name: hello
version: 1.0.0
title: Hello
description: One web page behind a password.

config:
  greeting: {type: string, default: Hello, description: The text of the page.}
  password: {type: secret, required: true, description: That of the user admin.}

components:
  - name: hello
    helm:
      chart: ./chart
      values:
        greeting: ${{ config.greeting }}
        password: ${{ config.password }}
