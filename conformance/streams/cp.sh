# cp carries a folder in and out.
k run web --image=local --command -- sleep 600
await '.status.phase == "Running"' pod web
mkdir -p site/sub
echo text >'site/two words'
head -c 3000000 /dev/urandom >site/sub/bulk
k cp site web:copy
k exec web -- sh -c 'find copy | sort'
k cp web:copy back
diff -r site back && echo same
