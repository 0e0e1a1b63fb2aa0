# What exec and attach refuse before they reach a container.
quiet run web --image=web
quiet run done --image=web --restart=Never
quiet patch pod done --subresource=status --type=merge -p '{"status": {"phase": "Succeeded"}}'
quiet create configmap settings
quiet create deployment idle --image=web --replicas=0
cli get pod web done -o yaml >two.yaml
cli get pod done -o yaml >done.yaml
for line in '' web 'web date' '-- date' 'web --' 'absent -- date' 'done -- date' 'web -- date' 'configmap/settings -- date' \
  '-f two.yaml -- date' '-f done.yaml -- date' '-f absent.yaml -- date' 'web --pod-running-timeout=0 -- date' \
  'deploy/idle --pod-running-timeout=10ms -- date'; do
  k exec $line | tail -1
done
for line in '' absent done web 'pod web' 'pod web web' 'web -c absent' configmap/settings 'web --pod-running-timeout=0' \
  'deploy idle --pod-running-timeout=10ms'; do
  k attach $line | tail -1
done
