apiVersion: v2
name: hello
description: A web page. It takes its password as a plain value, and has no existingSecret option.
version: 1.0.0
