# Which hosts a URL in a rule may have, and what is left of them.
define "{type: object, properties: {url: {type: string, maxLength: 64,
  x-kubernetes-validations: [{rule: \"url(self).getHost() == ''\", messageExpression: url(self).getHost()}]}}}"
eventually cli get "things.$G"
for host in 'a[::1]' 'a b:c[::1]:80' '[a][::1]' '[[::1]' 'a[b]' 'a[' 'a]' 'a]b[' 'a[]' '[::1]a' '[::1]:80[' 'a[1.2.3.4]' \
  '[::ffff:1.2.3.4]' '[::1%25'{,a%20b,%41,%2F,%C3%A9,é,'a b','a]b'}']' '[::%31]' '[::1%a]' a:b:80 a%{20,25,41,c3%a9}b; do
  echo "$host:"
  thing a "{url: 'https://$host/'}" | k create --dry-run=server -f -
done
quiet delete crd "things.$G"
