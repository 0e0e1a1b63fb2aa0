# wait: conditions, JSONPath, creation and deletion.
# A wait that watches lasts two seconds: on any server, kubectl now and then warns when it cancels a watch within one.
for name in a b; do quiet create deployment $name --image=web --replicas=0; done
k wait deployment a --for=condition=available
k wait deployment --all --for=condition=Available=true -o name
k wait deployment -l app=b --for=condition=Available -o jsonpath='{.kind}{"\n"}'
k wait deployment --field-selector metadata.name=a --for=condition=Available --timeout=0
k wait deployment a --for=condition=Available=false --timeout=2s
k wait deployment a --for=condition=Other --timeout=0
show . deployment a | k wait -f - --for=condition=Available
for path in '{.spec.replicas}=0' '.spec.replicas=0' 'spec.replicas=0' '{.status.conditions}' '{.metadata.name}="a"' \
  '{.status.conditions[?(@.type=="Available")].status}=True' '{.spec}=1' \
  '{.status.conditions[*].status}=True' '{.status.conditions[*].status}' '{.spec.replicas}=' '{.spec['; do
  echo "$path"; k wait deployment a --for="jsonpath=$path"
done
for path in '{.spec.replicas}=1' '{.spec.absent}'; do
  echo "$path"; k wait deployment a --for="jsonpath=$path" --timeout=2s
done
echo '# existence'
k wait deployment a --for=create
k wait configmap never --for=create --timeout=1s
k wait configmap late --for=create --timeout=20s & quiet create configmap late; wait
k wait configmap -l a=b --for=create --timeout=1s
k wait configmap late --for=delete --timeout=2s
k wait configmap never --for=delete
k wait configmap -l a=b --for=delete
k wait configmap never late --for=delete --timeout=2s
echo '# failures'
k wait deployment none --for=condition=Available
k wait deployment a none --for=condition=Available
k wait deployment -l app=none --for=condition=Available
k wait deployment a --for=other
k wait deployment a
