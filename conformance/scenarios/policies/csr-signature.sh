# A certificate request is refused unless its own key signed it.
ask() {
  k create --dry-run=server -f - <<Y | sed -E 's/Invalid value: "[^"]*"/Invalid value/'
apiVersion: certificates.k8s.io/v1
kind: CertificateSigningRequest
metadata: {name: signed}
spec:
  signerName: a.test/signer
  usages: [client auth]
  request: $(printf -- '-----BEGIN CERTIFICATE REQUEST-----\n%s\n-----END CERTIFICATE REQUEST-----\n' "$(base64 "$1")" | base64 -w0)
Y
}
request() { echo "== $*"; openssl req -new -nodes -keyout key -outform DER -out request -subj /CN=ann-the-first "$@" 2>/dev/null; }
for key in ed25519 rsa:2048 'ec -pkeyopt ec_paramgen_curve:P-256' 'ec -pkeyopt ec_paramgen_curve:P-384'; do
  request -newkey $key
  ask request
  LC_ALL=C sed s/ann-the-first/eve-the-first/ request >altered
  ask altered
done
for key in rsa:1024 'rsa:2048 -sha512' 'ec -pkeyopt ec_paramgen_curve:P-521' 'ec -pkeyopt ec_paramgen_curve:P-256 -sha512'; do
  request -newkey $key
  ask request
done
