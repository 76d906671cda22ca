apiVersion: lanyard.dev/v1
kind: Application
name: forge
version: 1.4.0
title: Forge
description: Self-hosted Git with code review, built on Gitea.
requires: {kubeVersion: ">=1.29", apis: [networking.k8s.io/v1], defaultStorageClass: true}
links:
  - {title: Open Forge, url: '${{ has(config.tls) ? "https" : "http" }}://${{ config.domain }}'}
checks:
  - name: database
    when: config.database.mode == "external"
    job: ./check-database.yaml
    message: Forge cannot log in to the database. Check the host, the port and the login, and that the database "forge" exists.

config:
  domain:
    type: string
    format: hostname
    required: true
    title: Domain
    description: Where users reach Forge.
    examples: [forge.example.com]
  tls:
    type: tls
    title: TLS certificate
    description: Without one, Forge is served over plain HTTP.
    dnsNames: ["${{ config.domain }}"]
  admin:
    type: basicAuth
    title: Administrator
    description: Makes the other accounts. Each start sets its password, which needs at least 8 characters.
    default: {username: forge-admin, generate: {}}
  ssh:
    title: Git over SSH
    fields:
      enabled:
        type: boolean
        default: false
        description: An Ingress carries only HTTP, so this adds a Service of the type LoadBalancer.
      host:
        type: string
        format: hostname
        required: true
        when: config.ssh.enabled
        description: A name that you point at that load balancer.
        examples: [ssh.forge.example.com]
  database:
    title: Database
    fields:
      mode:
        type: string
        enum: [internal, external]
        enumTitles: [Run PostgreSQL in the cluster, Use an existing server]
        default: internal
      host:
        type: string
        format: hostname
        required: true
        when: config.database.mode == "external"
      port:
        type: integer
        minimum: 1
        maximum: 65535
        default: 5432
        when: config.database.mode == "external"
      login:
        type: basicAuth
        required: true
        description: When the password changes, a Job sets it in the database before any pod gets it.
        rotation: {job: ./change-password.yaml}
  storage:
    title: Object storage
    description: An S3 bucket for attachments, packages and large files.
    fields:
      endpoint: {type: string, default: s3.amazonaws.com}
      bucket: {type: string, required: true, minLength: 3}
      credentials:
        type: secret
        parts: [accessKeyId, secretAccessKey]
        required: true
        description: Access keys, or a service account that may use the bucket.
  registry:
    type: registry
    pullSecret: true
    title: Registry login
    description: Used to pull every image.
  sso:
    type: array
    key: id
    title: Single sign-on
    description: OpenID Connect providers. Whoever can sign in at one gets an ordinary account.
    items:
      fields:
        id: {type: string, required: true, pattern: "^[a-z][a-z0-9]{0,30}$"}
        issuer: {type: string, format: uri, required: true}
        clientId: {type: string, required: true}
        clientSecret: {type: secret, required: true}
  sessionKey:
    type: secret
    title: Session key
    description: Encrypts stored secrets, such as those of two-factor logins, which are lost if it changes.
    immutable: true
    default: {generate: {length: 48}}
  # Gitea wants 32 bytes in unpadded base64url. For anything else it silently makes up a key, which is lost with the pod.
  jwtSecret:
    type: secret
    title: Signing key
    description: Signs forms and short-lived tokens.
    pattern: "^[A-Za-z0-9_-]{43}$"
    default: {generate: {length: 43}}
  lfsJwtSecret:
    type: secret
    title: LFS signing key
    description: Signs the tokens for large files.
    pattern: "^[A-Za-z0-9_-]{43}$"
    default: {generate: {length: 43}}
  internalToken:
    type: secret
    title: Internal token
    description: Lets Git's hooks call the server.
    minLength: 32
    default: {generate: {length: 64}}

components:
  - name: postgres
    when: config.database.mode == "internal"
    # PostgreSQL reads the login only at its first start, so a restart would be an outage for nothing.
    onRotate: reload
    kustomize: {path: ./postgres}

  - name: server
    releaseName: forge
    dependsOn: [postgres]
    timeout: 10m
    helm:
      chart: ./charts/server
      values:
        domain: ${{ config.domain }}
        admin:
          username: ${{ config.admin.username }}
          password: ${{ config.admin.password }}
        ssh:
          host: ${{ config.ssh.host }}
        sessionKey: ${{ config.sessionKey }}
        jwtSecret: ${{ config.jwtSecret }}
        lfsJwtSecret: ${{ config.lfsJwtSecret }}
        internalToken: ${{ config.internalToken }}
        database:
          host: '${{ config.database.mode == "internal" ? "forge-postgres" : config.database.host }}'
          port: ${{ config.database.port }}
          username: ${{ config.database.login.username }}
          password: ${{ config.database.login.password }}
        storage:
          endpoint: ${{ config.storage.endpoint }}
          bucket: ${{ config.storage.bucket }}
          accessKeyId: ${{ config.storage.credentials.accessKeyId }}
          secretAccessKey: ${{ config.storage.credentials.secretAccessKey }}
        sso: ${{ config.sso }}
      optionalValues:
        - when: has(config.tls)
          values:
            tls:
              cert: ${{ config.tls.cert }}
              key: ${{ config.tls.key }}
