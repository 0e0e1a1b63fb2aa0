# Limits, requests and the service account of a pod template, and --record on them and on images.
quiet create deployment web --image=web:1,side:1 --replicas=0
quiet create cronjob often --image=etl:1 --schedule='0 0 1 1 *'
resources() { echo "-- $*"; k set resources "$@" -o 'jsonpath={..resources}{"\n"}'; }
resources deployment web --limits=cpu=0.5,memory=1024Mi --requests=cpu=100m
resources deployment web --limits=cpu=500m
resources deployment web -c 's*' --limits=cpu=0 --requests=cpu=0,memory=0
resources deployment -l app=web -c web --requests=cpu=0.0001 --dry-run=client
resources deployment web -c web --requests=cpu=0.0001 --dry-run=server
resources deployment/web cronjob/often -c often --requests=memory=1e3
for flag in --limits= --limits=cpu --limits=cpu=lots --limits=cpu=1,; do resources deployment web "$flag"; done
k set resources deployment web --requests=cpu=2 | tail -1
k set resources cronjob --all --limits=cpu=1 --limits=memory=1Gi
cli create job local --image=etl:1 --dry-run=client -o yaml >job.yaml
k set resources --local -f job.yaml --limits=cpu=1 -o yaml
k set resources --local -f job.yaml job/local --limits=cpu=1

account() { echo "-- $*"; k set "$@" -o 'jsonpath={..serviceAccountName} {..serviceAccount}{"\n"}'; }
k set serviceaccount deployment web robot
k set sa deployment web robot
account sa deployment web other --dry-run=client
account sa deployment web other --dry-run=server
account sa deployment web ''
account sa cronjob --all robot
account sa --local -f job.yaml job/ignored robot
account sa deployment web
account sa deployment -l app=web robot
account sa serviceaccount/default deployment/web other
k set sa

cause() { show '.metadata.annotations["kubernetes.io/change-cause"] | sub("^\\S+ "; "")' deployment web; }
k set image deployment/web web=web:1 --record; cause
k set image deployment/web web=web:1 --record
k set resources deployment/web -c web --limits=cpu=2 --record; cause
k set sa deployment/web robot --record; cause
k set image deployment/web web=web:2 --record=false; cause
k set image deployment/web '*=all:1' web=web:3
k set image --local -f job.yaml local= -o 'jsonpath={..containers}{"\n"}'
k set image --local -f job.yaml local=etl:2 --namespace=elsewhere
{ cat job.yaml; thing one '{}'; } | k set image --local -f - local=etl:2
