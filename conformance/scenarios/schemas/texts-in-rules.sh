# A Unicode class that is repeated as often as Go allows, hosts in brackets, and escapes in a fieldPath.
TAG='^[\\p{L}\\p{Z}\\p{N}_.:/=+@-]{0,1000}$'
define "{type: object, properties: {tag: {type: string, pattern: \"$TAG\"},
  ruled: {type: string, maxLength: 1000, x-kubernetes-validations: [{rule: \"self.matches(r'$TAG')\", message: no tag}]},
  url: {type: string, maxLength: 64, x-kubernetes-validations: [{rule: isURL(self)}]},
  map: {type: object, additionalProperties: {type: string}, x-kubernetes-validations: [{rule: 'false', fieldPath: \"['it\\\\'s']\"}]}}}"
eventually cli get "things.$G"
for spec in '{tag: żółw 1, ruled: żółw 1}' '{tag: a!}' '{ruled: a!}' '{map: {}}' \
  "{url: 'https://["{::1,fe80::1%25en0,1.2.3.4,a}"]:80/'}"; do
  echo "$spec:"
  thing a "$spec" | k create --dry-run=server -f -
done
quiet delete crd "things.$G"
