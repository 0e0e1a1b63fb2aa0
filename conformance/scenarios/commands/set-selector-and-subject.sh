# A Service's selector is replaced whole, and a binding's subjects are added to.
quiet create service clusterip web --tcp=80
selector() { echo "-- $*"; k set selector "$@" -o 'jsonpath={.spec.selector}{"\n"}'; }
k set selector service web tier=front,ring==1
k set selector service web tier=front,ring==1
selector service/web a=b --dry-run=client
selector service --all a=b --dry-run=server
selector service/absent serviceaccount/default service/web a=c
for text in 'a in (b)' 'a!=b' a 'a=b c'; do selector service web "$text"; done
selector service -l app=web a=b
k set selector
k set selector service web a=d --resource-version=1
k set selector service web a=d --resource-version="$(cli get service web -o 'jsonpath={.metadata.resourceVersion}')"
selector service web '' --record --field-manager=ours
show '.metadata | [(.annotations[] | sub("^\\S+ "; "")), .managedFields[].manager] | sort' service web --show-managed-fields
mkdir -p top/inner
cli create service clusterip local --clusterip=None --dry-run=client -o yaml >top/inner/local.yaml
k set selector --local -f top a=b --resource-version=7 -o yaml
k set selector --local -f top a=b --recursive=false

subjects() { echo "-- $*"; k set subject "$@" -o 'jsonpath={.subjects}{"\n"}'; }
quiet create rolebinding readers --clusterrole=view --user=mia
k set subject rolebinding readers --user=zoe --user=al --user=zoe --user=mia --group=a,b --serviceaccount=:robot
k set subject rolebinding readers --user=al --serviceaccount="$NS:robot"
subjects rolebinding --all --serviceaccount=other:robot --dry-run=server
subjects -f <(cli get rolebinding readers -o yaml) --group=c --dry-run=client | tail -1
for flag in --serviceaccount=robot --serviceaccount=a: --serviceaccount=a:b:c --all --record; do subjects rolebinding readers "$flag"; done
subjects serviceaccount default --user=al
cli create clusterrolebinding local --clusterrole=view --dry-run=client -o yaml >binding.yaml
k set subject --local -f binding.yaml --group=all --serviceaccount=a:b -o json
k set subject --local -f binding.yaml --serviceaccount=:b
