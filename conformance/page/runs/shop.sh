#!/bin/sh
# Does one of everything to examples/shop, and writes what a page must mask or must keep as text.
set -eu
kubeloom scale deployment orders --replicas 3
kubeloom create secret generic login --from-literal password=CANARY-first
kubeloom patch secret login --patch 'stringData: {password: CANARY-second}'
kubeloom create configmap hostile \
  --from-literal 'markup=</script><!--<img src="missing.png" onerror="document.title=1">' \
  --from-literal 'url=postgres://shop:CANARY-second@database' \
  --from-literal "long=$(printf '%09000d' 1)"
kubeloom create role "$(printf '<b>\342\200\256txt.exe\033')" --verb get --resource pods
kubeloom create configmap counter
for number in $(seq 21); do kubeloom label configmap counter "count=$number" --overwrite; done
kubeloom create job stuck --image 'not an image'
kubeloom delete deployment orders --as system:serviceaccount:shop:default || true
kubeloom run lost --image web --overrides '{"spec": {"serviceAccountName": "nobody"}}' || true
echo '{"effect": "status", "code": 403, "times": 1, "match": {"verb": "delete"}}' |
  kubeloom create --raw /kubeloom/v1/faults --filename -
kubeloom delete job migrate || kubeloom delete job migrate
kubeloom create --raw /kubeloom/v1/settle --filename /dev/null
