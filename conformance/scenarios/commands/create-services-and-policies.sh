# Services, Ingresses, quotas, priority classes and disruption budgets from a few words.
try() { echo "-- $*"; k create "$@" --dry-run=client -o 'jsonpath={.spec}{"\n"}'; }
try service clusterip web --tcp=80:8080,443:https --tcp=9 --clusterip=10.0.0.99
try svc clusterip web --clusterip=None --tcp=
try service nodeport web --tcp=80 --node-port=30080
try service loadbalancer web --tcp=0
try service externalname web --external-name=example.test --tcp=80:81:82
for port in '' http 65536 80: 80:0 80:Web 80,; do try service clusterip web --tcp="$port"; done
try service externalname web --external-name=Example.test.
try service externalname web
try service nodeport web --clusterip=None
k create service clusterip web --tcp=80 --save-config --dry-run=client -o json

try ing web --default-backend=web:http --class=
try ingress web --rule='a.test/*=a:80,tls=one' --rule='b.test/=b:80,tls=two' --rule='a.test/x=a:81,tls=two' \
  --rule='c.test/=c:80,tls=one' --rule='d.test/=d:80,tls' --rule='e.test/=e:80,tls' --rule='f.test/=f:80'
try ingress web --rule='/=a:80,tls'
try ingress web --rule='/=a:80,tls=my.cert' --rule='a.test/(x|y)/.*=a:80,secure=my.cert'
for flag in --class=edge --rule= --rule=a.test/=a --rule=a.test:80/=a:80 --rule=/=a.b:80 --default-backend=web; do
  try ingress web "$flag"
done
try ingress web --rule=/=a:80 --annotation=bare
k create ingress web --rule=/=a:80 --annotation=a= --dry-run=client -o yaml

try quota team --hard=cpu=0.5,memory=1024Mi,count/jobs.batch=2 --scopes=BestEffort,NotTerminating
try resourcequota team
for flag in --hard=cpu --hard=cpu=lots --scopes=BestEffort,; do try quota team "$flag"; done

try pdb web --selector=app=web --min-available=50%
try poddisruptionbudget web --selector='tier in (b,a),!c,d,e notin (f),app==web' --max-unavailable=0 --min-available=
for flags in --min-available=1 --selector=a=b '--selector=a!=b --min-available=1' '--selector=a=b --min-available=-1' \
  '--selector=a=b --min-available=1 --max-unavailable=1'; do
  try pdb web $flags
done
k create pdb web --selector=a=b --min-available=1 --dry-run=client -o yaml

k create priorityclass high --save-config --dry-run=client -o yaml
k create pc high --value -5 --global-default --description=Rare --preemption-policy=Never --dry-run=client -o json
k create pc "$NS" --value=7 --dry-run=server
k create pc "$NS" --value=2000000000 --dry-run=server

k create service clusterip web --tcp=80:8080
k create service clusterip web --tcp=80:8080
k create service externalname away --external-name=example.test --field-manager=ours
k create service nodeport open --tcp=80 --save-config
k create ingress web --rule=/=web:80 --save-config -o name
k create quota team --hard=pods=2 --save-config
k create pdb web --selector=app=web --max-unavailable=1 --save-config
show '[.items[].metadata | [.name, (.managedFields[] | select(.subresource | not).manager), .annotations[]?] | join(" ")]' \
  service,ingress,quota,pdb --show-managed-fields
