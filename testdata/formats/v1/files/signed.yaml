# The key that would keep install.yaml from naming a folder.
apiVersion: lanyard.dev/v1
kind: Installation
name: signed
namespace: signed
application: ./signed.tar
verify: {key: ./vendor.pub}
