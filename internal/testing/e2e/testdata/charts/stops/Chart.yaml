apiVersion: v2
name: stops
version: 1.0.0
description: Uses that Lanyard cannot follow. The value `use` picks one.
