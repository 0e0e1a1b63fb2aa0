# A Service that is absent, a closed port and a stranger's certificate all fail the call. Webhook configurations can always be changed.
webhook
echo '{allowed: true}' >gate.jq
hook Validating gate '{operations: [CREATE], apiGroups: [""], apiVersions: [v1], resources: [secrets]}'
aim() { quiet patch validatingwebhookconfiguration "$NS-gate" --type json -p "[{\"op\": \"replace\", \"path\": \"/webhooks/0/clientConfig\", \"value\": $1}]"; }
says() { cli create secret generic key --dry-run=server 2>&1 | grep -F "$1"; }
fails() { eventually says "$1"; says "$1" | sed -E "s/.*(Internal error.*$1).*/\1/"; }
aim "{\"service\": {\"namespace\": \"$NS\", \"name\": \"absent\", \"path\": \"/check\"}, \"caBundle\": \"$CA\"}"
fails 'service "absent" not found'
aim "{\"url\": \"https://127.0.0.1:1/check\", \"caBundle\": \"$CA\"}"
fails 'connection refused'
aim "{\"url\": \"$URL/gate\"}"
fails 'unknown authority'
aim "{\"url\": \"$URL/gate\", \"caBundle\": \"$CA\"}"
eventually cli create secret generic key
k get secret key -o name
