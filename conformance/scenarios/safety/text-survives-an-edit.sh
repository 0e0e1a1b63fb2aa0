# Odd text, in keys too, is printed as kubectl prints it, and is left alone by an edit of something else.
quiet create -f - <<'Y'
apiVersion: v1
kind: PodTemplate
metadata: {name: text, labels: {edited: first}}
template:
  spec:
    containers: [{name: c, image: i}]
    volumes:
    - name: v
      csi:
        driver: example.com
        volumeAttributes:
          line: "up\Ldown\nend"
          paragraph: "up\P\Pdown"
          spaced: "up \L down\n"
          last: "a\nb\L"
          return: "a\rb\r\nc\n"
          mark: "\uFEFFa"
          inner-mark: "a\uFEFFb\n"
          controls: "\e[0m\0\t\f\n"
          script: "#!/bin/sh\n# note\n  # indented\n---\n...\n"
          number: "0b-1"
          "key\Lwith\na break": x
          "#key": x
          "\rkey": x
Y
cli get podtemplate text -o yaml | sed '1,/volumeAttributes/d' | jq -aR .
before=$(show .template podtemplate text)
KUBE_EDITOR='sed -i s/first/second/' k edit podtemplate text
KUBE_EDITOR='sed -i s/second/third/' k edit podtemplate text --windows-line-endings
KUBE_EDITOR='sed -i s/third/fourth/' k edit podtemplate text -o json | jq -c .metadata.labels
cli get podtemplate text -o yaml | k replace -f -
[[ $(show .template podtemplate text) == "$before" ]] && echo unchanged
