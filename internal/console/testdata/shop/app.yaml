apiVersion: lanyard.dev/v1
kind: Application
name: shop
version: 1.0.0
title: Shop <b>&</b> Co
description: Sells **things**. <script>window.injected = true</script> [Manual](https://shop.example/manual) [Bad](javascript:alert(1))
links:
  - {title: Storefront, url: "https://${{ config.domain }}"}
  - {title: Operator's own, url: "${{ config.homepage }}"}
config:
  domain: {type: string, format: hostname, required: true}
  homepage: {type: string}
  code: {type: string, default: 0123}
  replicas: {type: integer, minimum: 1, default: 2}
  worker: {type: boolean, default: false, title: Run a worker, description: "Works through `orders` <img src=x onerror=alert(1)>"}
  queue: {type: string, when: config.worker, default: "jobs.${{ config.domain }}"}
  banner: {type: string, widget: textarea}
  tags: {type: array}
  limits: {type: map, items: {type: integer}}
  password: {type: secret, required: true}
  login: {type: basicAuth}
  registry: {type: registry, pullSecret: true}
  tls: {type: tls, dnsNames: ["${{ config.domain }}"]}
  signingKey: {type: secret, default: {generate: {}}}
  peers:
    type: array
    key: id
    items:
      fields:
        id: {type: string, required: true}
        secure: {type: boolean, default: false}
        token: {type: secret, when: item.secure}
components:
  - {name: base, manifests: {path: ./base}}
  - {name: worker, when: config.worker, helm: {chart: ./worker}}
