# run --rm removes what it made, and exec finds its pod in a file.
printf 'b\na\n' | k run sort -i --rm --port=80 --expose --cascade=foreground --image=local --restart=Never --command -- \
  sh -c 'sort; exit 7' | grep -v '^! '
echo typed | k run cat -i --rm --quiet --image=local --restart=OnFailure --command -- cat
k wait --for=delete pod/sort pod/cat service/sort >/dev/null
k get pods,services -o name

k run web --image=local --env=WHO=web --command -- sleep 600
await '.status.phase == "Running"' pod web
cli get pod web -o yaml >pod.yaml
k exec -f pod.yaml -- printenv WHO
k exec pod/web ignored -- printenv WHO
echo "without a terminal, -t does nothing"
echo typed | k exec -it web -- sh -c 'cat; test -t 0 || echo "no terminal"'
k exec -t web -- sh -c 'test -t 1 || echo "no terminal"'
