# What an issued certificate takes from its request, how long it lasts, and whom it logs in as.
# ask NAME SIGNER USAGES [FIELDS]: submits the file `request`.
ask() { quiet create -f - <<Y
apiVersion: certificates.k8s.io/v1
kind: CertificateSigningRequest
metadata: {name: $NS-$1, labels: {scenario: $NS}}
spec: {signerName: $2, usages: [$3], request: $(base64 -w0 request), ${4:-}}
Y
}
decide() {
  show ".status.conditions = [{type: \"$2\", status: \"True\"}]" csr "$NS-$1" |
    quiet replace --raw "/apis/certificates.k8s.io/v1/certificatesigningrequests/$NS-$1/approval" -f -
}
request() { openssl req -new -nodes -utf8 -keyout key -out request "$@" 2>/dev/null; }
cli config view --raw --minify --flatten -o json >own
jq -r '.clusters[0].cluster["certificate-authority-data"]' own | base64 -d >ca
jq '.users[0].user = {"client-certificate": "certificate", "client-key": "key"}' own >holder
moment() { date +%s -d "$(openssl x509 -in certificate -noout "-$1" | cut -d= -f2)"; }
issue() {
  echo "== $1"; ask "$@"; decide "$1" Approved
  await '.status.certificate != null' csr "$NS-$1" >/dev/null
  show .status.certificate csr "$NS-$1" | jq -j @base64d >certificate
  openssl x509 -in certificate -noout -subject -nameopt RFC2253,show_type,-esc_msb \
    -ext keyUsage,extendedKeyUsage,basicConstraints,subjectAltName,subjectKeyIdentifier,nsComment
  openssl verify -CAfile ca certificate
  echo "backdated by $((($(date +%s) - $(moment startdate)) / 100))00 s"
  [[ -z ${4:-} ]] || echo "lasts $(($(moment enddate) - $(moment startdate))) s"
  id="X509SHA256=$(openssl x509 -in certificate -outform DER | sha256sum | cut -d' ' -f1)"
  KUBECONFIG=holder cli auth whoami -o json 2>/dev/null | jq -cS .status.userInfo | sed "s/$id/FINGERPRINT/"
}
client=kubernetes.io/kube-apiserver-client

request -newkey rsa:2048 -subj /CN=ann/O=operators/O=dev/O=on-call/O=ab
issue rsa $client 'client auth, key encipherment, digital signature' 'expirationSeconds: 600'
request -newkey ec -pkeyopt ec_paramgen_curve:P-384 \
  -subj '/emailAddress=z@a.test/CN=first/serialNumber=7/OU=b/OU=a/CN=zoë/O=a_b/O=a*b/O=a&b/postalCode=1/street=Main/L=Oslo/ST=Viken/C=NO/DC=test/UID=9'
issue subject $client 'client auth' 'expirationSeconds: 28799'
request -newkey ed25519 -subj /CN=bob -addext basicConstraints=critical,CA:TRUE -addext keyUsage=keyCertSign \
  -addext extendedKeyUsage=serverAuth -addext nsComment=hello \
  -addext 'subjectAltName=URI:spiffe://a/b,IP:::1,IP:::ffff:10.0.0.2,IP:10.0.0.1,email:b@a.test,RID:1.2.3,DNS:b.test,DNS:*.a.test'
issue authority $client 'client auth' 'expirationSeconds: 28800'
request -newkey ed25519 -subj / -addext subjectAltName=DNS:a.test
issue nameless $client 'client auth'
request -newkey ec -pkeyopt ec_paramgen_curve:P-256 -subj /O=system:nodes/CN=system:node:a -addext subjectAltName=DNS:a.test
issue serving kubernetes.io/kubelet-serving 'digital signature, server auth' 'expirationSeconds: 3600'
show '[.metadata.managedFields[] | select(.subresource == "status") | [.manager, .fieldsV1]]' csr "$NS-rsa" --show-managed-fields | jq -c .
quiet delete csr -l "scenario=$NS"
