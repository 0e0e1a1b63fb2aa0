# What run makes for a session, and what --rm leaves when no node ever runs the pod.
y() { k run web --image=web --dry-run=client -o json "$@" | grep -v '^! ' | grep -oE 'stdin(Once)?|tty|exit [0-9]+' | xargs; }
y -i --attach=false
y -it --attach=false --leave-stdin-open
y --leave-stdin-open --quiet
for bad in -t -i --attach --rm '--rm -i --attach=false' --pod-running-timeout=0 --cascade=sideways --labels=a=b=c; do y $bad; done
k run --image=web --dry-run=client -- web | tail -1
k run web --image=web --dry-run=client -o jsonpath='{.metadata.labels} {.spec}{"\n"}' --restart= --image-pull-policy= --port= -l '' \
  --override-type= --force --grace-period=0 --timeout=1s --wait -f absent -R one -- two

echo "the Service goes by the flags, and not by the overrides"
k run web --image=web --port=80 --expose -l a=b --dry-run=client -o yaml --overrides='{"metadata": {"name": "other", "labels": {"c": "d"}}}'
k run shown --image=web --port=80 --expose -o yaml | grep -E '^(---|kind)'
quiet delete pod shown
k run shown --image=web --port=80 --expose
k run recorded --image=web --port=80 --expose --record --save-config
show '.items[].metadata.annotations | map_values(sub("[a-z]+ run recorded"; "CLI run recorded"))' pod/recorded service/recorded
quiet delete pods,services --all

echo "a pod that never starts"
k run kept --image=web --attach --pod-running-timeout=1ms | tail -1
k run gone --image=web -i --rm --port=80 --expose --pod-running-timeout=1ms --grace-period=0 --force | grep -v '^! '
k run silent --image=web -i --rm --quiet --pod-running-timeout=1ms | grep -v '^! '
k run kept --image=web -i --rm
k get pods,services -o name

# The script stands in for the node.
ending() {
  local pod=$1 status=$2; shift 2
  k run "$pod" --image=web --attach "$@" | grep -v '^! ' &
  eventually cli patch pod "$pod" --subresource=status --type=merge -p "{\"status\": $status}"
  wait
}
ended() { echo "{\"phase\": \"Failed\", \"containerStatuses\": [{\"name\": \"$1\", \"state\": {\"terminated\": {\"exitCode\": $2}}}]}"; }
echo "the exit code"
ending good '{"phase": "Succeeded"}' --restart=OnFailure --rm
ending bad "$(ended bad 42)" --restart=Never --rm
ending unknown '{"phase": "Failed"}' --restart=Never
ending always "$(ended always 42)"
ending open "$(ended open 42)" --restart=Never --leave-stdin-open
ending ready '{"phase": "Running", "conditions": [{"type": "Ready", "status": "True"}]}' --rm
k get pods -o name
for image in web@sha256:abc web:-1 web:1@sha256:0123456789abcdef0123456789abcdef; do
  k run pinned --image=$image --dry-run=client
done
