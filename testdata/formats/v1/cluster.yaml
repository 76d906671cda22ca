# Two namespaces, after shop 1.0.0 (colour red), shop 2.0.0 (blue) and a draft (green). Every value is made up.
apiVersion: v1
data:
  pw: bWFkZS11cC9kYXRhYmFzZQ==
kind: Secret
metadata:
  creationTimestamp: "2026-12-25T15:27:57Z"
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:data:
        .: {}
        f:pw: {}
      f:type: {}
    manager: rotator
    operation: Update
    time: "2026-12-25T15:27:57Z"
  name: pg
  namespace: stored-v1
  resourceVersion: "205"
  uid: 271dcf13-2f0d-4a02-9663-6131946545ba
type: Opaque
---
apiVersion: v1
data:
  chunk: UEsDBBQACAAIAAAAAAAAAAAAAAAAAAAAAAAQAAAAYXBwbGljYXRpb24ueWFtbHSSwY7bIBCG7zzFyOrRS7w9tBW3vkCPvVQ9TGA2RosBMSS7K5R3rzBxQiWvT9Y/H4zmGzDa35TYBq/Aof/AZKShy+HyLF6tNwp+xuisxmyDFx4XUsBziOKyHXqWk5yEDv7FnpQA0MGFc1JQ8kescE7Wn64CICLzW0jmUSKdKNdSDq/kd/IFrduJmbj1/q8ygqEXPLusoJzIU8JMCsr1unZwfMez4xGM51+4ECv4U+eR9I5LdCR1WP5+cpM5p1WDgh/fv03TNNerdVhi8OQz1+GfoCl6o6MAAJjJLWr9A9AzpqxAHtafW3hBdybekIe9L6VAcypbBOsY7XuY7LAt7MGb145akx5pijuiBj1wl90xt6zHNNXh+k6OZQ0b9ASlmaH3nHBsYqAkikHBMOccWR2aGe53MYybt9vB+7v7Wt/duAmEspkb9tQNbVXek64bXIUbzHhErpudA2cF5jh2aod9t8NV/AsAAP//UEsHCHosNwJqAQAAMwMAAFBLAwQUAAgACAAAAAAAAAAAAAAAAAAAAAAASwAAAGNoYXJ0cy80ZTExNDdiYTM0OTc5NTc0YWE4ZmVmNTU5OTQ5MWQ4ZWJkMjE5ZWVmMzc4NjZlNmRlM2IwZTI0YmEzZDc0YWNmLnRnegAjAdz+H4sIFAAAAAAA/ykAK2FIUjBjSE02THk5NWIzVjBkUzVpWlM5Nk9WVjZNV2xqYW5keVRRbz1IZWxtAOzUvWrDMBAHcM1+insAo5wkKwWtmbtmP+JLY+ovZDm0GL17IW6HukOHooaAfsvBLboD/Y/fgqfd4UI+yHfqWpEAIuK+qm4VEbcV0WqhrFHGorVPe4FKG20EYIphtuYpkBf457e2yz0IGpsj+6kZegdXXfTUsYPbpyiuX30tUWJx70mzFNb8B+7GlgJPO0pwBX7Lv6qqTf6NRZ3z/x+WbwdAlfDa9LWDw9Cfm5dnGkvoOFBNgRws63U4czhduI4lfLZPQzvM3sGygDxSO/Mk1xbECBHivXfMsizLfvoIAAD//2+ZGx0ADAAAAQAA//9QSwcI6IgFCi0BAAAjAQAAUEsDBBQACAAIAAAAAAAAAAAAAAAAAAAAAAAWAAAAZmlsZXMvY2hhcnQvQ2hhcnQueWFtbKpOLMgMSy0qzszPs1IoM9JRyEvMTbVSKM7IL9BRKINJGOoZ6BnUAgIAAP//UEsHCFu5PsIsAAAALAAAAFBLAwQUAAgACAAAAAAAAAAAAAAAAAAAAAAAHgAAAGZpbGVzL2NoYXJ0L3RlbXBsYXRlcy9hbGwueWFtbHxTy27bMBC8+ysGBAK0QG3HQduDTi0a9NDXoQVyLTbSxmbNV7krB4Gsfy8oO46UR3XTcHc4OzukZK84i42hwm4129rQVPjFdWadeVZqSKlCF8hzhVu+7mei2Yb1ZcFnQJtdha5DyjboDUyKouvMUi2XlFJ1Jh+a6+WZGCyuyLUsi0QitzE3J6COLrYZe/xtozL6vrAKZxl4Nzo0NDDUeBseeDRuOUy76hi3loe2TKH56NKGfrQeF2+ndcKqNqxl8UfK2F2HxtYKI+TU4NW09/w1jLAUhx4uPwLYQ+MXiY90eLIHU+7LC/BIKmedlBRgWjIMOKl5MvJ8Pp89u8BPMdzY9XdKL+ywOW7v4P1UyDPr2N1fYFaL88W5mQE2iFKon3F7dfE/iZSSLE86Lzm5eOc5vBi2xHU1rMxxrbFI9aT15htdsysJKSEbSgfL2CdHyqUDODEOf4B70nM8oBCiktoYymm94XorrV/K8Aom5pzCu4ds6OLde2n9aNoD4b3m8tUxKNlQ0nxEgDlOA54wwHpaH8BqNYI57KrRb9fNi9trhrOiMG12BmZ4Lgbm8ABMCewo4QamBLCcc1YDM+TIoO9HxA+yyrjYo02JSwwyJ0c1wywMzO8nXcCuWPM5R1+hO1j2le9+8s14kW+w5bsjdd9PKMpEHJrC+y8AAP//UEsHCG8cgen9AQAAjAQAAFBLAQIUABQACAAIAAAAAAB6LDcCagEAADMDAAAQAAAAAAAAAAAAAAAAAAAAAABhcHBsaWNhdGlvbi55YW1sUEsBAhQAFAAIAAgAAAAAAOiIBQotAQAAIwEAAEsAAAAAAAAAAAAAAAAAqAEAAGNoYXJ0cy80ZTExNDdiYTM0OTc5NTc0YWE4ZmVmNTU5OTQ5MWQ4ZWJkMjE5ZWVmMzc4NjZlNmRlM2IwZTI0YmEzZDc0YWNmLnRnelBLAQIUABQACAAIAAAAAABbuT7CLAAAACwAAAAWAAAAAAAAAAAAAAAAAE4DAABmaWxlcy9jaGFydC9DaGFydC55YW1sUEsBAhQAFAAIAAgAAAAAAG8cgen9AQAAjAQAAB4AAAAAAAAAAAAAAAAAvgMAAGZpbGVzL2NoYXJ0L3RlbXBsYXRlcy9hbGwueWFtbFBLBQYAAAAABAAEAEcBAAAHBgAAAAA=
kind: Secret
metadata:
  creationTimestamp: "2026-12-25T15:27:57Z"
  labels:
    lanyard.dev/installation: shop
    lanyard.dev/role: history
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:data:
        f:chunk: {}
      f:metadata:
        f:labels:
          f:lanyard.dev/installation: {}
          f:lanyard.dev/role: {}
      f:type: {}
    manager: lanyard
    operation: Apply
    time: "2026-12-25T15:27:57Z"
  name: shop-39641be0a98a-0-history-6fe9acd8
  namespace: stored-v1
  resourceVersion: "208"
  uid: f20b316b-0745-443e-94a0-9e2af7350e64
type: lanyard.dev/history
---
apiVersion: v1
data:
  chunk: H4sIAAAAAAAA/7xW33PaOBB+vz9DzzYBEkjimT40acLRS8gUaNKkMDdraQEVWfJIIpRh/L/fSLYJDvnZu+ubvdr99O23H4vXhEtjQQiwXEkSkfWIQMqvURuu5IhEIyJArkCzGsP7vfvGiAQjMueS+bPuVrE/kZCgPzEzlW4iJgVahK3SyMICJwVLZ2hGJPq+9m8zn+TDtRUkYkSycVBUubT1iHA50ZA/zhcxaom2PHrmqrAoybLM3bmIBTez4k6qpERqy14ZWIjBoGfnAXy4AHjcX1hJFxCjKJhYhMSnWaVcLMvGGQmIkZCambIkWhOD1nI5Ne6ZKqEWmkREIyNZQIxaaIrFkZzwaS0BLvLpeFZ9nBQS4KqQzJil0qxK0lU93Urm6BTYZW2Bj1Sj3b1gWYVOp1UQg8ZsHDRFiRqsy1xvJ1lhdhNGhC00bEZwdNiu1+uzKrpVc5Rb/bOCXOnDexCLYmie/sOIfGXIpeASQ9hHODqgR7mJcVVMaxsiyzKSZUHuwXMu8ik8OJJEBJvnS7i+E1T20rh50O7+efvz4vREw01rfsVPPsXNVgI3rHf77aPpdhqCdc7nt9/6syt+chgn5/ZuqKasec0ng+X0rnNevx2qKe6fzFinp+5uvrS7nc+ti5u7NO5cH0++fPjgHEE1MpSWg1Pw+5pMOAo3sG17BMSuUiRRoQEpfeQihWlcLD+McnlcYehPQ2we0PjoGEjgpXFtkyiXxTFYGMyvVvEPpA7gE6ZCrRKUdm+JcT4sC1yic3IeuefgMTSHWKBjCHrqb7/82L14O5sNkYAo2Ve23FYajQVtSTbOgh1RNr5+SZjS7dtc0mlVg3T5PwjwtV/pP0/PW11oN0yGmt8jI5HVC3yu72CLzsBj7VU2U/iw4ELW2K83WnSyoRWvepDgzhReqc05bon7EtF41UdgqJ+eULk0XhhQuSl2WBa1YZnAwuO43o5Zi/4eAw/OhsNurzP4+/PgqvfcJMslX/thfJtvmulTSrnNuVEpf3ldIivMljyNxkGzTtuHW/JQ1xyFGtVOc4ra5uhFIO/BvbunLCBMGucYJ6O/oYY/IUkF1qhKyPg/l/j0rD98V1MV9u8Q1/+7vGDCcvc8YvLUX8vvMd/XwVl/8Oz6MKjNryyQf0VpePXXWe89Gr1hp48DQmeg7SUw9OpRlaRKonxo+fH2y6PuU5JE/nOuRpWa893pLTEOPXiYAMPwcH/Sau23HxbcEuOy1In0Kzc//vW/n0AFoWZA2NfInHpLX0L6BB//qS/p+7XIfycJpDVHqoqVjbM//gkAAP//Kg5SzUYMAAA=
kind: Secret
metadata:
  creationTimestamp: "2026-12-25T15:27:57Z"
  labels:
    lanyard.dev/installation: shop
    lanyard.dev/role: history
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:data:
        f:chunk: {}
      f:metadata:
        f:labels:
          f:lanyard.dev/installation: {}
          f:lanyard.dev/role: {}
      f:type: {}
    manager: lanyard
    operation: Apply
    time: "2026-12-25T15:27:57Z"
  name: shop-65cec2b23bc1-0-history-5ed21bc4
  namespace: stored-v1
  resourceVersion: "209"
  uid: 64feee17-433f-4cde-889a-d0d951e78d1e
type: lanyard.dev/history
---
apiVersion: v1
data:
  host: ZGI=
  password: bWFkZS11cC9kYXRhYmFzZQ==
kind: Secret
metadata:
  annotations:
    argocd.argoproj.io/compare-options: IgnoreExtraneous
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
    kustomize.toolkit.fluxcd.io/prune: disabled
    lanyard.dev/connection: database
    lanyard.dev/shape: 046694f658df497f
  creationTimestamp: "2026-12-25T15:27:57Z"
  labels:
    lanyard.dev/installation: shop
    lanyard.dev/role: derived
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:data:
        f:host: {}
        f:password: {}
      f:metadata:
        f:annotations:
          f:argocd.argoproj.io/compare-options: {}
          f:argocd.argoproj.io/sync-options: {}
          f:kustomize.toolkit.fluxcd.io/prune: {}
          f:lanyard.dev/connection: {}
          f:lanyard.dev/shape: {}
        f:labels:
          f:lanyard.dev/installation: {}
          f:lanyard.dev/role: {}
      f:type: {}
    manager: lanyard
    operation: Apply
    time: "2026-12-25T15:27:57Z"
  name: shop-database-connection-d13015cf
  namespace: stored-v1
  resourceVersion: "225"
  uid: 08441f39-96cb-4481-9e80-45a66a7ca332
type: Opaque
---
apiVersion: v1
data:
  recipe.json: eyJ2ZXJzaW9uIjoxLCJ0YXJnZXQiOnsibmFtZSI6InNob3AtZGF0YWJhc2UtY29ubmVjdGlvbi1kMTMwMTVjZiIsImFubm90YXRpb25zIjp7ImxhbnlhcmQuZGV2L2Nvbm5lY3Rpb24iOiJkYXRhYmFzZSJ9fSwia2V5cyI6eyJob3N0IjpbeyJ0ZXh0IjoiZGIifV0sInBhc3N3b3JkIjpbeyJmaWVsZCI6ImNvbmZpZy5wYXNzd29yZCIsInNlY3JldCI6InBnIiwia2V5IjoicHcifV19fQo=
kind: Secret
metadata:
  creationTimestamp: "2026-12-25T15:27:57Z"
  labels:
    lanyard.dev/installation: shop
    lanyard.dev/role: recipe
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:data:
        f:recipe.json: {}
      f:metadata:
        f:labels:
          f:lanyard.dev/installation: {}
          f:lanyard.dev/role: {}
      f:type: {}
    manager: lanyard
    operation: Apply
    time: "2026-12-25T15:27:57Z"
  name: shop-database-connection-d13015cf-recipe-425a0036
  namespace: stored-v1
  resourceVersion: "211"
  uid: 1d86e054-c61c-4c2f-8d26-daebaf681f71
type: lanyard.dev/recipe
---
apiVersion: v1
data:
  chunk: UEsDBBQACAAIAAAAAAAAAAAAAAAAAAAAAAAQAAAAYXBwbGljYXRpb24ueWFtbHSSsW7bMBCGdz3FQeioyGqHtuDWpWOnokuQ4UxeLCIUSfDOTgLC715QtGLWcDURP7876b4TRvuHEtvgFTj075jMaOi0O33uXqw3Cn7E6KxGscF3HhdSwHOI3Wkr+jJO49Tp4J/tQXUAOrhwTAqyvMcCS7L+cO4AIjK/hmSuV6QTSbnCaH+HF/I3VwMkKq80P1NYFDxKYZ5KwYLW3enDxPWjbtoYesajEwX5QJ4SCinI53MpEccfuDgewHj+hQuxgscy6EhvuERHow7L0386mWNa/Sj4/u3rNE1zaa3DEoMnL1ysPEB190r7DgBgJreo9QSgZ0yiYNyth0t4Qnck3pCr1k85Q5U91gjWMepzVdxgW9iCUm031LaClqqWG6gELfDhu2EuWYtpKvM1jDgeS1ihB8hVDr1JwqG6gZwoBgX9LBJZ7aocbtfRD5u6S+G//+SwOYS8yevv2evrtrwnXZa4OjcouEcuy50DiwKzHxq7/X29/bn7GwAA//9QSwcIKWPLcnsBAABPAwAAUEsDBBQACAAIAAAAAAAAAAAAAAAAAAAAAABLAAAAY2hhcnRzLzRlMTE0N2JhMzQ5Nzk1NzRhYThmZWY1NTk5NDkxZDhlYmQyMTllZWYzNzg2NmU2ZGUzYjBlMjRiYTNkNzRhY2YudGd6ACMB3P4fiwgUAAAAAAD/KQArYUhSMGNITTZMeTk1YjNWMGRTNWlaUzk2T1ZWNk1XbGphbmR5VFFvPUhlbG0A7NS9asMwEAdwzX6KewCjnCQrBa2Zu2Y/4ktj6i9kObQYvXshboe6Q4eihoB+y8EtugP9j9+Cp93hQj7Id+pakQAi4r6qbhURtxXRaqGsUcaitU97gUobbQRgimG25imQF/jnt7bLPQgamyP7qRl6B1dd9NSxg9unKK5ffS1RYnHvSbMU1vwH7saWAk87SnAFfsu/qqpN/o1FnfP/H5ZvB0CV8Nr0tYPD0J+bl2caS+g4UE2BHCzrdThzOF24jiV8tk9DO8zewbKAPFI78yTXFsQIEeK9d8yyLMt++ggAAP//b5kbHQAMAAABAAD//1BLBwjoiAUKLQEAACMBAABQSwMEFAAIAAgAAAAAAAAAAAAAAAAAAAAAABYAAABmaWxlcy9jaGFydC9DaGFydC55YW1sqk4syAxLLSrOzM+zUigz0lHIS8xNtVIozsgv0FEog0kY6hnoGdQCAgAA//9QSwcIW7k+wiwAAAAsAAAAUEsDBBQACAAIAAAAAAAAAAAAAAAAAAAAAAAeAAAAZmlsZXMvY2hhcnQvdGVtcGxhdGVzL2FsbC55YW1sfFPLbtswELz7KwYEArRAbSdG24NOLRr00NehBXItNtLGZs1XuSsHgax/Lyg7jpRHddNwdzg7O6RkrziLjaHC7mK2taGp8IvrzDrzrNSQUoUukOcKt3zdz0SzDevLgs+ANrsKXYeUbdAbmBRF15mlWi4ppepMPjTXyzMxWFyRa1kWiURuY25OQB1dbDP2+NtGZfR9YRXOMvBudGhoYKjxNjzwaNxymHbVMW4tD22ZQvPRpQ39aD1Wb6d1wqo2rGXxR8rYXYfG1goj5NTg1bT3/DWMsBSHHi4/AthD4xeJj3R4sgdT7ssL8EgqZ52UFGBaMgw4qXky8nw+nz27wE8x3Nj1d0ov7LA5bu/g/VTIM+vY3V9gVovzxbmZATaIUqifcfti9T+JlJIsTzovObl45zm8GLbEdTWszHGtsUj1pPXmG12zKwkpIRtKB8vYJ0fKpQM4MQ5/gHvSczygEKKS2hjKab3heiutX8rwCibmnMK7h2xo9e69tH407YHwXnP56hiUbChpPiLAHKcBTxhgPa0PYHUxgjnsqtFv182L22uGs6IwbXYGZnguBubwAEwJ7CjhBqYEsJxzVgMz5Mig70fED7LKuNijTYlLDDInRzXDLAzM7yddwK5Y8zlHX6E7WPaV737yzXiRb7DluyN1308oykQcmsL7LwAA//9QSwcIIZNu2v0BAACMBAAAUEsBAhQAFAAIAAgAAAAAACljy3J7AQAATwMAABAAAAAAAAAAAAAAAAAAAAAAAGFwcGxpY2F0aW9uLnlhbWxQSwECFAAUAAgACAAAAAAA6IgFCi0BAAAjAQAASwAAAAAAAAAAAAAAAAC5AQAAY2hhcnRzLzRlMTE0N2JhMzQ5Nzk1NzRhYThmZWY1NTk5NDkxZDhlYmQyMTllZWYzNzg2NmU2ZGUzYjBlMjRiYTNkNzRhY2YudGd6UEsBAhQAFAAIAAgAAAAAAFu5PsIsAAAALAAAABYAAAAAAAAAAAAAAAAAXwMAAGZpbGVzL2NoYXJ0L0NoYXJ0LnlhbWxQSwECFAAUAAgACAAAAAAAIZNu2v0BAACMBAAAHgAAAAAAAAAAAAAAAADPAwAAZmlsZXMvY2hhcnQvdGVtcGxhdGVzL2FsbC55YW1sUEsFBgAAAAAEAAQARwEAABgGAAAAAA==
kind: Secret
metadata:
  creationTimestamp: "2026-12-25T15:27:58Z"
  labels:
    lanyard.dev/installation: shop
    lanyard.dev/role: history
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:data:
        f:chunk: {}
      f:metadata:
        f:labels:
          f:lanyard.dev/installation: {}
          f:lanyard.dev/role: {}
      f:type: {}
    manager: lanyard
    operation: Apply
    time: "2026-12-25T15:27:58Z"
  name: shop-dd14e7bea295-0-history-0ccf3d7a
  namespace: stored-v1
  resourceVersion: "237"
  uid: 978a9bf3-f949-45cd-8b0a-2c38482e87ec
type: lanyard.dev/history
---
apiVersion: v1
data:
  draft.json.gz: H4sIAAAAAAAA/2SPwWrDMBBE7/2MOculEbgt+xklp7IXYa8dEUcyKymhGP17sdLSlt6k5b0ZZoObsijIGuSTxjKf2ju5q4wg2Cf73B1sZ/vjoSf7Qv3rOwyS5OzDnEDYGG71x3iWwKCNkXJUGRmUtUg1jCEusSiDGLPKjhnGxfnlF/8m0/13lo9Gri6lW9SxwcFdpF3vlvmS2smHSR2j7k0/UguWQSX/T779zVzn3a4wuLqlSAJtGGKY/Pz4PQyEvXuUrqydhCxtIGp9+AwAAP//a65juEABAAA=
kind: Secret
metadata:
  creationTimestamp: "2026-12-25T15:27:58Z"
  labels:
    lanyard.dev/installation: shop
    lanyard.dev/role: console
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:data:
        .: {}
        f:draft.json.gz: {}
      f:metadata:
        f:labels:
          .: {}
          f:lanyard.dev/installation: {}
          f:lanyard.dev/role: {}
      f:type: {}
    manager: lanyard
    operation: Update
    time: "2026-12-25T15:27:58Z"
  name: shop-draft-console-1914d53e
  namespace: stored-v1
  resourceVersion: "249"
  uid: 081a064e-5a1c-45fe-bd29-78b731017b5b
type: lanyard.dev/draft
---
apiVersion: v1
data:
  chunk: H4sIAAAAAAAA/7xXUXPaOBB+v5+hZ5sCCST1TB+aNuHoJeQKXNIkMDdraQEVWfJIIpRh/N9vJNvEBJI0mV7f7JX222+/byXDmnBpLAgBlitJIrIeEUj5FWrDlRyRaEQEyBVoVmN4/+6+MSLBiMy5ZH6tW0n2KxIS9CtmptJNxKRAi7BVGllY4KRg6QzNiER3a/8285t8uLaCRIxINg6KLLdtPSJcTjTkj/NFjFqiLZeeKBUWKVmWuZqLWHAzK2pSJSVSW/bKwEIMBj07D+DDBcDj/sKt7QJiFAUTi5D4bVYpF8uycUYCYiSkZqYsidbEoLVcTo17pkqohSYRicUCSRYQoxaaYrEmJ3xag5QP1RwLi/LeChVKM+5BLArmSDXaB57WZYZcCi4xhAOE40N6nDuJq4JyFSLLHNuicgJcVKr2cVLUxVXhljFLpdm2Pi5rv4pV7DK3wPe0dwsst6HT6TaIQWM2wztFiRqs27mubrLC7G4YEbbQsHH/+Khdr9dnHj0LyETpBPXfYGf7jbjbYPv3cZYF+eiecZF79zDIJCLYPFvC1a2gspfGzcN298+bH+efTjRct+aX/ORz3GwlcM16N98+mm6nIVjnbH7zrT+75CdHcXJmb4dqyppXfDJYTm87Z/WboZriwcmMdXrq9vpru9v50jq/vk3jztX7ydcPH1wLVCNDaTm47u/WZMJROLEf9xIQu0qRRIUFpJxAEuUj4QL5SvTMRJHAz5PrfJOYBWRhMK+u4u9IHcRnTIVaJSjtuyXGuUkWuER3BvLIPQePoTnEwtW3oKe+/j+D0/6gSihPmOOKRK6WNiQgDDW/R0YiqxcYECX7ypZXnEZjQVuSBb+K0vDyr9PeazSq6Lqf2tiRe+SWP4jPOFUezx0iLjH0qyE2D2l8/B5+j1UXH7vnP8/mTaJsbpDnhCnvlSqXdLqtQbr8P2a1f/7kpGrxljkdeKx3W5+f8OErFrLGQb3RopMNrXjVg2T3AL+Qm3OsiPsc0XjVR2Co9ztUXs/PGFTeyTssi9yw3MDC93G9HbMW/T0DPDgdDru9zuDfL4PL3lNOll/y2nfj2/wpT/cp5b5RG5Xyl5clssJU5Gk0Dpt12j6qyENdcxRqVDvNKWqboxeBvAf37p6ygDBp3MQ4GX2FGv6AJBVYoyoh418u8afT/vBVTW2xf0rccUDoDLS9AIaeLFVJqiTKB/MeH6k86n6Eksj/EKxRpeZ8V/ElxqEHDxNgGB4dTFqtg/bDqVliXKY6k99S+fFIvZ7AFkLNgLAvkfnkh/AC0j18/J8ESV+vRT7ZCaQ1R2obKxtnf/wXAAD//8GjxcCADAAA
kind: Secret
metadata:
  creationTimestamp: "2026-12-25T15:27:58Z"
  labels:
    lanyard.dev/installation: shop
    lanyard.dev/role: history
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:data:
        f:chunk: {}
      f:metadata:
        f:labels:
          f:lanyard.dev/installation: {}
          f:lanyard.dev/role: {}
      f:type: {}
    manager: lanyard
    operation: Apply
    time: "2026-12-25T15:27:58Z"
  name: shop-fe73cb21168e-0-history-226ac663
  namespace: stored-v1
  resourceVersion: "238"
  uid: 5a809398-5b41-4795-8adf-62b4707408fd
type: lanyard.dev/history
---
apiVersion: v1
data:
  ledger.json: eyJ2ZXJzaW9uIjoxLCJtYWRlIjp7InNob3Atc2Vzc2lvbi1nZW5lcmF0ZWQtOWIwNmJkNWMiOnsiZmllbGQiOiJjb25maWcuc2Vzc2lvbiIsImtleXMiOlsidmFsdWUiXX0sInNob3AtdGxzLWdlbmVyYXRlZC0xMTQyMGM2NyI6eyJmaWVsZCI6ImNvbmZpZy50bHMiLCJrZXlzIjpbImNhLmNydCIsInRscy5jcnQiLCJ0bHMua2V5Il19LCJzaG9wLXdlYi1jaGFydC1tYWRlLTczZjU1MzZmIjp7ImtleXMiOlsiY29uZmlnbWFwLndlYi5kYXRhLmluc3RhbmNlIiwid2ViLmNvb2tpZSIsIndlYi5zZXR0aW5ncy5qc29uLnNhbHQiXX19fQ==
  published.json: W3sibG9jYXRpb24iOiJrdWJlcm5ldGVzIHN0b3JlZC12MS1pbmZyYSIsIm5hbWUiOiJzaG9wLWRhdGFiYXNlIiwic3RvcmUiOiJpbmZyYSJ9XQ==
  stamp-key: NFVMT0NRUVZPUTRVNktHTTM1QjROQVRESFNSS0lUT1pZTUE0NVZJSVkzNzdaMk1PTDRITA==
kind: Secret
metadata:
  annotations:
    argocd.argoproj.io/compare-options: IgnoreExtraneous
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
    kustomize.toolkit.fluxcd.io/prune: disabled
  creationTimestamp: "2026-12-25T15:27:57Z"
  labels:
    lanyard.dev/installation: shop
    lanyard.dev/role: ledger
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:data:
        f:ledger.json: {}
        f:stamp-key: {}
      f:metadata:
        f:annotations:
          f:argocd.argoproj.io/compare-options: {}
          f:argocd.argoproj.io/sync-options: {}
          f:kustomize.toolkit.fluxcd.io/prune: {}
        f:labels:
          f:lanyard.dev/installation: {}
          f:lanyard.dev/role: {}
    manager: lanyard
    operation: Apply
    time: "2026-12-25T15:27:57Z"
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:data:
        f:published.json: {}
    manager: lanyard-publish
    operation: Apply
    time: "2026-12-25T15:27:58Z"
  name: shop-ledger-e4e48d65
  namespace: stored-v1
  resourceVersion: "232"
  uid: 058bc786-e004-42c8-a35c-00363685b6a7
type: Opaque
---
apiVersion: v1
data:
  value: bWFkZS11cC1tYWls
kind: Secret
metadata:
  annotations:
    argocd.argoproj.io/compare-options: IgnoreExtraneous
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
    kustomize.toolkit.fluxcd.io/prune: disabled
    lanyard.dev/copied-at: "2026-12-25T15:27:57Z"
    lanyard.dev/copy-of: 143004ee62a0ca0f
    lanyard.dev/field: config.mail
  creationTimestamp: "2026-12-25T15:27:57Z"
  labels:
    lanyard.dev/installation: shop
    lanyard.dev/role: store
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:data:
        f:value: {}
      f:metadata:
        f:annotations:
          f:argocd.argoproj.io/compare-options: {}
          f:argocd.argoproj.io/sync-options: {}
          f:kustomize.toolkit.fluxcd.io/prune: {}
          f:lanyard.dev/copied-at: {}
          f:lanyard.dev/copy-of: {}
          f:lanyard.dev/field: {}
        f:labels:
          f:lanyard.dev/installation: {}
          f:lanyard.dev/role: {}
      f:type: {}
    manager: lanyard
    operation: Apply
    time: "2026-12-25T15:27:57Z"
  name: shop-mail-store-e24cb89a
  namespace: stored-v1
  resourceVersion: "224"
  uid: aed1e5ab-5f17-458b-83ac-b07c76888758
type: Opaque
---
apiVersion: v1
data:
  recipe.json: eyJ2ZXJzaW9uIjoxLCJ0YXJnZXQiOnsibmFtZSI6InNob3AtbWFpbC1zdG9yZS1lMjRjYjg5YSIsInR5cGUiOiJPcGFxdWUifSwiZnJvbVN0b3JlIjp7ImZpZWxkIjoiY29uZmlnLm1haWwifX0K
kind: Secret
metadata:
  creationTimestamp: "2026-12-25T15:27:57Z"
  labels:
    lanyard.dev/installation: shop
    lanyard.dev/role: recipe
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:data:
        f:recipe.json: {}
      f:metadata:
        f:labels:
          f:lanyard.dev/installation: {}
          f:lanyard.dev/role: {}
      f:type: {}
    manager: lanyard
    operation: Apply
    time: "2026-12-25T15:27:57Z"
  name: shop-mail-store-e24cb89a-recipe-ccf55e3f
  namespace: stored-v1
  resourceVersion: "213"
  uid: ae9cb47c-276a-4a98-8325-4769b74a3c4c
type: lanyard.dev/recipe
---
apiVersion: v1
data:
  value: R2dnWFVwdTNOQllQUVFyN3lzd2RjNDJ6N3JkSHN3WjY=
kind: Secret
metadata:
  annotations:
    argocd.argoproj.io/compare-options: IgnoreExtraneous
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
    kustomize.toolkit.fluxcd.io/prune: disabled
    lanyard.dev/field: config.session
  creationTimestamp: "2026-12-25T15:27:57Z"
  labels:
    lanyard.dev/installation: shop
    lanyard.dev/role: generated
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:data:
        f:value: {}
      f:metadata:
        f:annotations:
          f:argocd.argoproj.io/compare-options: {}
          f:argocd.argoproj.io/sync-options: {}
          f:kustomize.toolkit.fluxcd.io/prune: {}
          f:lanyard.dev/field: {}
        f:labels:
          f:lanyard.dev/installation: {}
          f:lanyard.dev/role: {}
      f:type: {}
    manager: lanyard
    operation: Apply
    time: "2026-12-25T15:27:57Z"
  name: shop-session-generated-9b06bd5c
  namespace: stored-v1
  resourceVersion: "220"
  uid: fd402532-736d-4a08-a72f-94224a9bf4ee
type: Opaque
---
apiVersion: v1
data:
  recipe.json: eyJ2ZXJzaW9uIjoxLCJ0YXJnZXQiOnsibmFtZSI6InNob3Atc2Vzc2lvbi1nZW5lcmF0ZWQtOWIwNmJkNWMiLCJ0eXBlIjoiT3BhcXVlIn0sImdlbmVyYXRlIjp7ImZpZWxkIjoiY29uZmlnLnNlc3Npb24iLCJ2YWx1ZXMiOnsidmFsdWUiOnt9fX19Cg==
kind: Secret
metadata:
  creationTimestamp: "2026-12-25T15:27:57Z"
  labels:
    lanyard.dev/installation: shop
    lanyard.dev/role: recipe
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:data:
        f:recipe.json: {}
      f:metadata:
        f:labels:
          f:lanyard.dev/installation: {}
          f:lanyard.dev/role: {}
      f:type: {}
    manager: lanyard
    operation: Apply
    time: "2026-12-25T15:27:57Z"
  name: shop-session-generated-9b06bd5c-recipe-b9d0a5bf
  namespace: stored-v1
  resourceVersion: "214"
  uid: 21f10c44-8dd1-4154-a29b-a203032b1a26
type: lanyard.dev/recipe
---
apiVersion: v1
data:
  state.json.gz: H4sIAAAAAAAA/7SX3W5jxw3H7/sYc61ZDIecL11226JpUTRAUgRtkAuSQ9rCypIgyU4XC797ceQ4axfVNt1mL8VzNMPfn5/nQzjaw+a02e9OYf39h7C7vxM7hjWswnlzZ2Edcso1Qo65fAtlndu6tH+EVZD3YR18czyd49G2xicLq7A/2JHPm/0urMNmdzrzdrtY78+6v5x1ulc1mzbDKvDhsN3o89un2/0hrMKDHU9PBniT3qTltaPebh4srD+E0y3nUsM64KgEYolH5ybG5qC55zpppDYJStIpgFS6N3fmPps3SeLc2VKSsAp6e797dwpreFwF3e98c/PqhlrUNEtGUTAeg0TBtdY2ZKQJLRedXSebVAXr1FgpUVbtuWDq+OqGx9VHXfMndO2/SNf7w82Rp32urvknXfWWdzc2w/r7V/94VuMNHzbf7t/ZC4vut/v748ff58vjH/5ziOYEsiU2eRTmVlHGJOwtj1m5JSQzAZ6DOkpp7AVTs9YSWp0Zsf/3ELk1VMkAtRtMHg6oQAC59ZyBGHFCz1LHlMY5IWMpSb30wmA26XWIfliFze7Bduf98f2lEN5tdjOsw9vLxX/hRcQd39npwHpR/Lw/2owP8JP94tBZby8h+Kj25fn9ZjlpAGNOrURrZUaqHWKXzrF7mcTeUy7zIu7dYb+z3Tmsg/3zfOSwCnNzY6fFsKQzdmV3myIwZh1JceSwCr6x7TyFdShOjhkEqU+zprliQdEcljT836mWBIoX+ykuypdCfg2xTizkucWOPCPxGHHwsFj6rNzBAUd7iZN6TQwIauZVhEbqXhvRS5yqg6uiaum9ixOiI1Wqn4nzo8k1772iG6FEMa+Rmkhk9BF70aS1Q84Z/i1AT6f9zLP0HbIxJM0sSz4nl16kv+SZKuypZupDXBNLoYZo6cJzc9zfH8J6qchTWD3j/c4O2/37u+XK/4ePCOcoCWIF4Eg4KI4BEmtxNx1VBcqn+WC4a4XJUgpOFJfczNOreEFreUjXOsYgKsKStS4V+yJe35ge7RfAXHJv8pmFTxZ1v9uZLl0qTsAERa8mYupE4DjiQhWJOsRhPUUqXCs3ZcT8RRyKR9PNwSLlwilhveYgzF4tFYpaQSNp9thnrnGZKOy1gzd4qTyONhoMTAgzT6OZoXQlfal8t1ysu2YtmTWlMVu2CvbZoHe82T6VfrRMKn3wNR62CVZYYnFokUqXpQdolNS01d57K/3X9ONZZ1UvxfBqIrANFWoac6u8dKQeO+YSqdUhjRifNPyoM0luMApLRxlEc8wJPucX1flkp8XzeGO7ZczbjENSlVn0GVPGTFzkKmYGh6REsc8JkaBQ5DwkLnMvYRbgXF9iUhqKLpn76DINSh7WitsXxTxvTy8QASgnre0ZsWjn5LlcQ7Q8GT1pTDO3SOYUexsl1ubTO2KvbC8RB9ZsLCyaJ0EqyC3BKP5lEZeVKG52283OIqNxJ+1X500apbbuceCwSAk8dqsamXMl5dny6x5Qx3BoTOw1a/fBo7B6edV9F5BcCqjVikAZBvrI9Pm196PJc4RqH8mpXO0BsxE6jhSpg0QSlzhQMApQJxAUAXpVa9NYWXiZ+ImKM0NLQ9qXitAnRmPiPKuwxW7TI/GcsVPlOMfACj7baBKWHfHn4XhadtGn/WwdlJObN1i+MjooFau1wFg6y3LpOozU0Wfy0ZAlW0YclLBjeFyFm82D7Z4226sZtP4QHnh7b5dJ4MzCXnxZpn02z87LUOidJ9YZHh9X4cTbReHfv21f/+1PX33zFumv+e/05z/Ur74m+u0fv/suPP7mXwEAAP//hPQmXvoNAAA=
  version: MQ==
kind: Secret
metadata:
  creationTimestamp: "2026-12-25T15:27:57Z"
  labels:
    lanyard.dev/installation: shop
    lanyard.dev/role: state
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:data:
        f:state.json.gz: {}
        f:version: {}
      f:metadata:
        f:labels:
          f:lanyard.dev/installation: {}
          f:lanyard.dev/role: {}
      f:type: {}
    manager: lanyard
    operation: Apply
    time: "2026-12-25T15:27:58Z"
  name: shop-state-2a15cb4c
  namespace: stored-v1
  resourceVersion: "247"
  uid: 5690dfee-34a4-4101-a1ee-763d2180e60e
type: lanyard.dev/state
---
apiVersion: v1
data:
  ca.crt: LS0tLS1CRUdJTiBDRVJUSUZJQ0FURS0tLS0tCk1JSUJoRENDQVN1Z0F3SUJBZ0lVVWRMRzRWa2I5Ny9YNVZVS1pXVnk0QWN5ZE1zd0NnWUlLb1pJemowRUF3SXcKSGpFY01Cb0dBMVVFQXhNVGMyaHZjQzVsZUdGdGNHeGxMbU52YlNCRFFUQWdGdzB5TmpFeU1qVXhOVEl5TlRkYQpHQTh5TWpJMk1URXdOekUxTWpjMU4xb3dIakVjTUJvR0ExVUVBeE1UYzJodmNDNWxlR0Z0Y0d4bExtTnZiU0JEClFUQlpNQk1HQnlxR1NNNDlBZ0VHQ0NxR1NNNDlBd0VIQTBJQUJESFdUVlJTUkw0YnV1cDZYMkJDanBlTHROWXQKUmJwWTUwdVhjVmdnVHRhcmp6Sm5xemE4TG52QUtEY2lxRjF6NHJoRUh6U1pRcmt3R2lmWDlMNXVTYmlqUlRCRApNQTRHQTFVZER3RUIvd1FFQXdJQkJqQVNCZ05WSFJNQkFmOEVDREFHQVFIL0FnRUFNQjBHQTFVZERnUVdCQlJKCjZsejdVR2h4b0xMb1I5WHNBNmE0TlNMS3pqQUtCZ2dxaGtqT1BRUURBZ05IQURCRUFpQXZablBzaTBJUkJmY3UKQjBCTjgzVGtvR3d0MTNXRk8rdlB5QXBMbzdMbnNRSWdBa3BtdlI4UTFhSVFLYTBwbFJaa0FscllkY0FybUVSVApXbTI3ZkZDRkd0Yz0KLS0tLS1FTkQgQ0VSVElGSUNBVEUtLS0tLQo=
  ca.key: LS0tLS1CRUdJTiBQUklWQVRFIEtFWS0tLS0tCk1JR0hBZ0VBTUJNR0J5cUdTTTQ5QWdFR0NDcUdTTTQ5QXdFSEJHMHdhd0lCQVFRZ3NrSTJuL2Jqa0owVUVQeWcKRS9VR2NwNWN1YTcwM1pvdTVTNjlFQmhzTFlXaFJBTkNBQVF4MWsxVVVrUytHN3JxZWw5Z1FvNlhpN1RXTFVXNgpXT2RMbDNGWUlFN1dxNDh5WjZzMnZDNTd3Q2czSXFoZGMrSzRSQjgwbVVLNU1Cb24xL1MrYmttNAotLS0tLUVORCBQUklWQVRFIEtFWS0tLS0tCg==
  tls.crt: LS0tLS1CRUdJTiBDRVJUSUZJQ0FURS0tLS0tCk1JSUJ1akNDQVdDZ0F3SUJBZ0lVVVhkWFpIbFRiamhZNjdSZ2lYbjNxUXFSZkhBd0NnWUlLb1pJemowRUF3SXcKSGpFY01Cb0dBMVVFQXhNVGMyaHZjQzVsZUdGdGNHeGxMbU52YlNCRFFUQWdGdzB5TmpFeU1qVXhOVEl5TlRkYQpHQTh5TVRJMk1USXdNVEUxTWpjMU4xb3dHekVaTUJjR0ExVUVBeE1RYzJodmNDNWxlR0Z0Y0d4bExtTnZiVEJaCk1CTUdCeXFHU000OUFnRUdDQ3FHU000OUF3RUhBMElBQkNuMUhhKytkSlFKbVRxdUVaM25MTmFjZ29OUGt3MUcKOUNwVjlHWEh6YVFBdG9yODN0cEl2MXFYblZxOVhuRzl1M2Z6WXAzMTBRZ2VhcC9wWGxVVjJjS2pmVEI3TUE0RwpBMVVkRHdFQi93UUVBd0lIZ0RBZEJnTlZIU1VFRmpBVUJnZ3JCZ0VGQlFjREFRWUlLd1lCQlFVSEF3SXdEQVlEClZSMFRBUUgvQkFJd0FEQWZCZ05WSFNNRUdEQVdnQlJKNmx6N1VHaHhvTExvUjlYc0E2YTROU0xLempBYkJnTlYKSFJFRUZEQVNnaEJ6YUc5d0xtVjRZVzF3YkdVdVkyOXRNQW9HQ0NxR1NNNDlCQU1DQTBnQU1FVUNJUURFeEZzdgpwdExCT2M0Z2krV2ZPclpFT2REc1l1S21WOWhsOVJGM2cwdDZ2Z0lnUmhUekNKVS93RkM4dFQ5bmJoRGQ5MXRsCkVLQnJWTFMzWlVSVUJYTEpvWEU9Ci0tLS0tRU5EIENFUlRJRklDQVRFLS0tLS0K
  tls.key: LS0tLS1CRUdJTiBQUklWQVRFIEtFWS0tLS0tCk1JR0hBZ0VBTUJNR0J5cUdTTTQ5QWdFR0NDcUdTTTQ5QXdFSEJHMHdhd0lCQVFRZ1pCRUJTMFFxUnJsbWNoSEgKUTdnWGJISTFNZzlPVDljYUpjWElXK3hZVDI2aFJBTkNBQVFwOVIydnZuU1VDWms2cmhHZDV5elduSUtEVDVNTgpSdlFxVmZSbHg4MmtBTGFLL043YVNMOWFsNTFhdlY1eHZidDM4MktkOWRFSUhtcWY2VjVWRmRuQwotLS0tLUVORCBQUklWQVRFIEtFWS0tLS0tCg==
kind: Secret
metadata:
  annotations:
    argocd.argoproj.io/compare-options: IgnoreExtraneous
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
    kustomize.toolkit.fluxcd.io/prune: disabled
    lanyard.dev/field: config.tls
  creationTimestamp: "2026-12-25T15:27:57Z"
  labels:
    lanyard.dev/installation: shop
    lanyard.dev/role: generated
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:data:
        f:ca.crt: {}
        f:ca.key: {}
        f:tls.crt: {}
        f:tls.key: {}
      f:metadata:
        f:annotations:
          f:argocd.argoproj.io/compare-options: {}
          f:argocd.argoproj.io/sync-options: {}
          f:kustomize.toolkit.fluxcd.io/prune: {}
          f:lanyard.dev/field: {}
        f:labels:
          f:lanyard.dev/installation: {}
          f:lanyard.dev/role: {}
      f:type: {}
    manager: lanyard
    operation: Apply
    time: "2026-12-25T15:27:57Z"
  name: shop-tls-generated-11420c67
  namespace: stored-v1
  resourceVersion: "222"
  uid: 613769ad-bd76-43d9-917b-11a3e673174a
type: kubernetes.io/tls
---
apiVersion: v1
data:
  recipe.json: eyJ2ZXJzaW9uIjoxLCJ0YXJnZXQiOnsibmFtZSI6InNob3AtdGxzLWdlbmVyYXRlZC0xMTQyMGM2NyIsInR5cGUiOiJrdWJlcm5ldGVzLmlvL3RscyJ9LCJnZW5lcmF0ZSI6eyJmaWVsZCI6ImNvbmZpZy50bHMiLCJjZXJ0aWZpY2F0ZSI6eyJjb21tb25OYW1lIjoic2hvcC5leGFtcGxlLmNvbSIsImRuc05hbWVzIjpbInNob3AuZXhhbXBsZS5jb20iXSwiZHVyYXRpb24iOiI4NzYwMDBoIn19fQo=
kind: Secret
metadata:
  creationTimestamp: "2026-12-25T15:27:57Z"
  labels:
    lanyard.dev/installation: shop
    lanyard.dev/role: recipe
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:data:
        f:recipe.json: {}
      f:metadata:
        f:labels:
          f:lanyard.dev/installation: {}
          f:lanyard.dev/role: {}
      f:type: {}
    manager: lanyard
    operation: Apply
    time: "2026-12-25T15:27:57Z"
  name: shop-tls-generated-11420c67-recipe-5c8a0f25
  namespace: stored-v1
  resourceVersion: "216"
  uid: e2da3f0c-0d27-4ef4-8795-67fdf83386ae
type: lanyard.dev/recipe
---
apiVersion: v1
data:
  value: bWFkZS11cC1zZWNvbmQ=
kind: Secret
metadata:
  annotations:
    lanyard.dev/field: config.apiToken
  creationTimestamp: "2026-12-25T15:27:57Z"
  labels:
    lanyard.dev/installation: shop
    lanyard.dev/role: inline
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:data:
        f:value: {}
      f:metadata:
        f:annotations:
          f:lanyard.dev/field: {}
        f:labels:
          f:lanyard.dev/installation: {}
          f:lanyard.dev/role: {}
      f:type: {}
    manager: lanyard
    operation: Apply
    time: "2026-12-25T15:27:58Z"
  name: shop-token-inline-a3ea84c8
  namespace: stored-v1
  resourceVersion: "240"
  uid: f095678f-939e-401f-8e6c-aa264cad7271
type: Opaque
---
apiVersion: v1
data:
  configmap.web.data.instance: SERyMmZYcTVKbXRS
  web.cookie: aDlCdWRuTTdMVkpRNjBXaTVpeXQxTkll
  web.settings.json.salt: aWg0dTlUbEJveHRxTVBtbTYxdlg=
kind: Secret
metadata:
  annotations:
    argocd.argoproj.io/compare-options: IgnoreExtraneous
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
    kustomize.toolkit.fluxcd.io/prune: disabled
  creationTimestamp: "2026-12-25T15:27:57Z"
  labels:
    lanyard.dev/installation: shop
    lanyard.dev/role: chart-made
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:data:
        f:configmap.web.data.instance: {}
        f:web.cookie: {}
        f:web.settings.json.salt: {}
      f:metadata:
        f:annotations:
          f:argocd.argoproj.io/compare-options: {}
          f:argocd.argoproj.io/sync-options: {}
          f:kustomize.toolkit.fluxcd.io/prune: {}
        f:labels:
          f:lanyard.dev/installation: {}
          f:lanyard.dev/role: {}
    manager: lanyard
    operation: Apply
    time: "2026-12-25T15:27:57Z"
  name: shop-web-chart-made-73f5536f
  namespace: stored-v1
  resourceVersion: "218"
  uid: 6493878a-5fb1-4ff4-931a-fdc31ca26351
type: Opaque
---
apiVersion: v1
data:
  recipe.json: eyJ2ZXJzaW9uIjoxLCJ0YXJnZXQiOnsibmFtZSI6IndlYiJ9LCJrZXlzIjp7ImNvb2tpZSI6W3sic2VjcmV0Ijoic2hvcC13ZWItY2hhcnQtbWFkZS03M2Y1NTM2ZiIsImtleSI6IndlYi5jb29raWUifV0sInNldHRpbmdzLmpzb24iOlt7InRleHQiOiJ7XCJzYWx0XCI6XCIifSx7InNlY3JldCI6InNob3Atd2ViLWNoYXJ0LW1hZGUtNzNmNTUzNmYiLCJrZXkiOiJ3ZWIuc2V0dGluZ3MuanNvbi5zYWx0In0seyJ0ZXh0IjoiXCIsXCJzZXNzaW9uXCI6XCIifSx7ImZpZWxkIjoiY29uZmlnLnNlc3Npb24iLCJzZWNyZXQiOiJzaG9wLXNlc3Npb24tZ2VuZXJhdGVkLTliMDZiZDVjIiwia2V5IjoidmFsdWUiLCJlbmNvZGluZ3MiOlsianNvbiJdfSx7InRleHQiOiJcIn0ifV0sInVybCI6W3sidGV4dCI6InBvc3RncmVzOi8vYXBwOiJ9LHsiZmllbGQiOiJjb25maWcucGFzc3dvcmQiLCJzZWNyZXQiOiJwZyIsImtleSI6InB3IiwiZW5jb2RpbmdzIjpbInVybCJdfSx7InRleHQiOiJAZGIvYmx1ZSJ9XSwidXNlcnMiOlt7InRleHQiOiJhZG1pbjoifSx7ImZpZWxkIjoiY29uZmlnLmFwaVRva2VuIiwic2VjcmV0Ijoic2hvcC10b2tlbi1pbmxpbmUtYTNlYTg0YzgiLCJrZXkiOiJ2YWx1ZSIsImVuY29kaW5ncyI6WyJiY3J5cHQiXX1dfX0K
kind: Secret
metadata:
  creationTimestamp: "2026-12-25T15:27:57Z"
  labels:
    lanyard.dev/installation: shop
    lanyard.dev/role: recipe
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:data:
        f:recipe.json: {}
      f:metadata:
        f:labels:
          f:lanyard.dev/installation: {}
          f:lanyard.dev/role: {}
      f:type: {}
    manager: lanyard
    operation: Apply
    time: "2026-12-25T15:27:58Z"
  name: shop-web-recipe-6890f45a
  namespace: stored-v1
  resourceVersion: "241"
  uid: d743f390-481b-4bfb-93b3-b14841b3bb14
type: lanyard.dev/recipe
---
apiVersion: v1
data:
  cookie: aDlCdWRuTTdMVkpRNjBXaTVpeXQxTkll
  settings.json: eyJzYWx0IjoiaWg0dTlUbEJveHRxTVBtbTYxdlgiLCJzZXNzaW9uIjoiR2dnWFVwdTNOQllQUVFyN3lzd2RjNDJ6N3JkSHN3WjYifQ==
  url: cG9zdGdyZXM6Ly9hcHA6bWFkZS11cCUyRmRhdGFiYXNlQGRiL2JsdWU=
  users: YWRtaW46JDJhJDEwJEU3S0g0U01jcjJVZ0pUcFdac2M3N3V5VlE0VFpEcW9SLzBCVmFNWXNhaXdreUNaeHNqYlpP
kind: Secret
metadata:
  annotations:
    argocd.argoproj.io/compare-options: IgnoreExtraneous
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
    kustomize.toolkit.fluxcd.io/prune: disabled
    lanyard.dev/shape: 02983e0ff37a3093
  creationTimestamp: "2026-12-25T15:27:57Z"
  labels:
    lanyard.dev/installation: shop
    lanyard.dev/role: derived
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:data:
        f:cookie: {}
        f:settings.json: {}
        f:url: {}
        f:users: {}
      f:metadata:
        f:annotations:
          f:argocd.argoproj.io/compare-options: {}
          f:argocd.argoproj.io/sync-options: {}
          f:kustomize.toolkit.fluxcd.io/prune: {}
          f:lanyard.dev/shape: {}
        f:labels:
          f:lanyard.dev/installation: {}
          f:lanyard.dev/role: {}
      f:type: {}
    manager: lanyard
    operation: Apply
    time: "2026-12-25T15:27:58Z"
  name: web
  namespace: stored-v1
  resourceVersion: "242"
  uid: 0a2d6bae-8edf-4add-846a-d99361fd797b
type: Opaque
---
apiVersion: v1
data:
  colour: blue
kind: ConfigMap
metadata:
  creationTimestamp: "2026-12-25T15:27:58Z"
  labels:
    lanyard.dev/installation: shop
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:data:
        f:colour: {}
      f:metadata:
        f:labels:
          f:lanyard.dev/installation: {}
    manager: lanyard
    operation: Apply
    time: "2026-12-25T15:27:58Z"
  name: fetched
  namespace: stored-v1
  resourceVersion: "244"
  uid: 91a32075-e75d-4681-8b8a-8f5d4af8025d
---
apiVersion: v1
data:
  stores.json: |
    {
      "version": 1,
      "stores": {
        "infra": {
          "kubernetes": {
            "namespace": "stored-v1-infra"
          }
        }
      },
      "references": {
        "shop-mail-store-e24cb89a": {
          "store": "infra",
          "name": "mail",
          "keys": {
            "value": "password"
          }
        }
      },
      "publications": [
        {
          "connection": "database",
          "store": "infra",
          "name": "shop-database",
          "labels": {
            "team": "tools"
          },
          "secret": "shop-database-connection-d13015cf",
          "keys": [
            "host",
            "password"
          ]
        }
      ]
    }
kind: ConfigMap
metadata:
  creationTimestamp: "2026-12-25T15:27:57Z"
  labels:
    lanyard.dev/installation: shop
    lanyard.dev/role: stores
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:data:
        f:stores.json: {}
      f:metadata:
        f:labels:
          f:lanyard.dev/installation: {}
          f:lanyard.dev/role: {}
    manager: lanyard
    operation: Apply
    time: "2026-12-25T15:27:57Z"
  name: shop-stores-a256554f
  namespace: stored-v1
  resourceVersion: "217"
  uid: 6d354f27-83ad-4a99-9a9e-58d6a81f1397
---
apiVersion: v1
data:
  colour: blue
  instance: HDr2fXq5JmtR
  patched: by-file
  version: 2.0.0
kind: ConfigMap
metadata:
  creationTimestamp: "2026-12-25T15:27:58Z"
  labels:
    lanyard.dev/installation: shop
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:data:
        f:colour: {}
        f:instance: {}
        f:patched: {}
        f:version: {}
      f:metadata:
        f:labels:
          f:lanyard.dev/installation: {}
    manager: lanyard
    operation: Apply
    time: "2026-12-25T15:27:58Z"
  name: web
  namespace: stored-v1
  resourceVersion: "243"
  uid: f63fe43b-bef6-47bb-a3f9-85c0c6812221
---
apiVersion: apps/v1
kind: Deployment
metadata:
  annotations:
    lanyard.dev/restart-on: '[{"secret":"shop-mail-store-e24cb89a","key":"value","fields":["config.mail"]},{"secret":"shop-tls-generated-11420c67","key":"tls.crt","fields":["config.tls"]},{"secret":"shop-token-inline-a3ea84c8","key":"value","fields":["config.apiToken"]},{"secret":"web","key":"cookie"},{"secret":"web","key":"settings.json","fields":["config.session"]},{"secret":"web","key":"url","fields":["config.password"]},{"secret":"web","key":"users","fields":["config.apiToken"]}]'
    lanyard.dev/stamp: '{"keyID":"4fc6cf3e","values":{"shop-mail-store-e24cb89a/value":"0fdadc3862ff8e8f8cedab77","shop-tls-generated-11420c67/tls.crt":"e467220dc2b399ef2e646e16","shop-token-inline-a3ea84c8/value":"9e779f759522c76cf351af61","web/cookie":"76764eaaa42657c33be2c85e","web/settings.json":"ebce6c255030311461b199cc","web/url":"b7ba5592774564fd2731a155","web/users":"9b6fec089cf22d074e13be12"}}'
  creationTimestamp: "2026-12-25T15:27:58Z"
  generation: 4
  labels:
    lanyard.dev/installation: shop
  managedFields:
  - apiVersion: apps/v1
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:annotations:
          f:lanyard.dev/restart-on: {}
        f:labels:
          f:lanyard.dev/installation: {}
      f:spec:
        f:selector: {}
        f:template:
          f:metadata:
            f:annotations:
              f:checksum/secret: {}
            f:labels:
              f:app: {}
          f:spec:
            f:containers:
              k:{"name":"web"}:
                .: {}
                f:env:
                  k:{"name":"CERT"}:
                    .: {}
                    f:name: {}
                    f:valueFrom:
                      f:secretKeyRef: {}
                  k:{"name":"COOKIE"}:
                    .: {}
                    f:name: {}
                    f:valueFrom:
                      f:secretKeyRef: {}
                  k:{"name":"MAIL"}:
                    .: {}
                    f:name: {}
                    f:valueFrom:
                      f:secretKeyRef: {}
                  k:{"name":"SETTINGS_JSON"}:
                    .: {}
                    f:name: {}
                    f:valueFrom:
                      f:secretKeyRef: {}
                  k:{"name":"TOKEN"}:
                    .: {}
                    f:name: {}
                    f:valueFrom:
                      f:secretKeyRef: {}
                  k:{"name":"URL"}:
                    .: {}
                    f:name: {}
                    f:valueFrom:
                      f:secretKeyRef: {}
                  k:{"name":"USERS"}:
                    .: {}
                    f:name: {}
                    f:valueFrom:
                      f:secretKeyRef: {}
                f:image: {}
                f:name: {}
    manager: lanyard
    operation: Apply
    time: "2026-12-25T15:27:58Z"
  - apiVersion: apps/v1
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:annotations:
          f:lanyard.dev/stamp: {}
    manager: lanyard-rotation
    operation: Update
    time: "2026-12-25T15:27:58Z"
  name: web
  namespace: stored-v1
  resourceVersion: "246"
  uid: 443d9501-611a-4394-991b-65ffec96cb15
spec:
  progressDeadlineSeconds: 600
  replicas: 1
  revisionHistoryLimit: 10
  selector:
    matchLabels:
      app: web
  strategy:
    rollingUpdate:
      maxSurge: 25%
      maxUnavailable: 25%
    type: RollingUpdate
  template:
    metadata:
      annotations:
        checksum/secret: 9cf32f08a1a1fc7d4d6b5881f42ee3e9e5b595613ff2677d0a3ecc0174203d3a
      labels:
        app: web
    spec:
      containers:
      - env:
        - name: URL
          valueFrom:
            secretKeyRef:
              key: url
              name: web
        - name: USERS
          valueFrom:
            secretKeyRef:
              key: users
              name: web
        - name: COOKIE
          valueFrom:
            secretKeyRef:
              key: cookie
              name: web
        - name: SETTINGS_JSON
          valueFrom:
            secretKeyRef:
              key: settings.json
              name: web
        - name: MAIL
          valueFrom:
            secretKeyRef:
              key: value
              name: shop-mail-store-e24cb89a
        - name: CERT
          valueFrom:
            secretKeyRef:
              key: tls.crt
              name: shop-tls-generated-11420c67
        - name: TOKEN
          valueFrom:
            secretKeyRef:
              key: value
              name: shop-token-inline-a3ea84c8
        image: web:1
        imagePullPolicy: IfNotPresent
        name: web
        resources: {}
        terminationMessagePath: /dev/termination-log
        terminationMessagePolicy: File
      dnsPolicy: ClusterFirst
      restartPolicy: Always
      schedulerName: default-scheduler
      securityContext: {}
      terminationGracePeriodSeconds: 30
status: {}
---
apiVersion: coordination.k8s.io/v1
kind: Lease
metadata:
  creationTimestamp: "2026-12-25T15:27:57Z"
  labels:
    lanyard.dev/installation: shop
    lanyard.dev/role: lock
  managedFields:
  - apiVersion: coordination.k8s.io/v1
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:labels:
          .: {}
          f:lanyard.dev/installation: {}
          f:lanyard.dev/role: {}
      f:spec:
        f:acquireTime: {}
        f:holderIdentity: {}
        f:leaseDurationSeconds: {}
        f:leaseTransitions: {}
        f:renewTime: {}
    manager: lanyard.test
    operation: Update
    time: "2026-12-25T15:27:58Z"
  name: shop-lock-c8dd127b
  namespace: stored-v1
  resourceVersion: "248"
  uid: acfd1555-1c9c-4f4f-90ac-f6edc47856dc
spec:
  acquireTime: "2026-12-25T15:27:58.571726Z"
  holderIdentity: ""
  leaseDurationSeconds: 1
  leaseTransitions: 1
  renewTime: "2026-12-25T15:27:58.571726Z"
---
apiVersion: v1
data:
  password: bWFkZS11cC1tYWls
kind: Secret
metadata:
  annotations:
    lanyard.dev/shared-with: stored-v1/shop
  creationTimestamp: "2026-12-25T15:27:57Z"
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:metadata:
        f:annotations:
          .: {}
          f:lanyard.dev/shared-with: {}
    manager: kubectl-annotate
    operation: Update
    time: "2026-12-25T15:27:57Z"
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:data:
        .: {}
        f:password: {}
      f:type: {}
    manager: rotator
    operation: Update
    time: "2026-12-25T15:27:57Z"
  name: mail
  namespace: stored-v1-infra
  resourceVersion: "204"
  uid: 4948ad00-69ae-43e9-afea-40dd815ce85d
type: Opaque
---
apiVersion: v1
data:
  host: ZGI=
  password: bWFkZS11cC9kYXRhYmFzZQ==
kind: Secret
metadata:
  annotations:
    lanyard.dev/keys: host,password
    lanyard.dev/labels: team
    lanyard.dev/owner: stored-v1/shop
  creationTimestamp: "2026-12-25T15:27:58Z"
  labels:
    team: tools
  managedFields:
  - apiVersion: v1
    fieldsType: FieldsV1
    fieldsV1:
      f:data:
        f:host: {}
        f:password: {}
      f:metadata:
        f:annotations:
          f:lanyard.dev/keys: {}
          f:lanyard.dev/labels: {}
          f:lanyard.dev/owner: {}
        f:labels:
          f:team: {}
    manager: lanyard-publish
    operation: Apply
    time: "2026-12-25T15:27:58Z"
  name: shop-database
  namespace: stored-v1-infra
  resourceVersion: "231"
  uid: 05b373c4-94c9-4c0c-affb-20bdc43e0a7f
type: Opaque
