#!/bin/sh
# Puts Slipway's CRDs in the place of another operator's, and keeps their objects. See docs/take-over.md first.
#   sh swap-crds.sh resourcegroups.resources.azure.com rayclusters.ray.io
# With --check it changes nothing, and fails if removing the other operator could still delete one of the CRDs.
set -eu
check=false
[ "${1:-}" != --check ] || { check=true; shift; }
[ $# -gt 0 ] || { echo "Name the CRDs to swap, as kubectl get crds prints them." >&2; exit 2; }
: "${SLIPWAY:=slipway}"

refuse() { echo "$*" >&2; exit 1; }
owners() { kubectl get crd "$1" -o 'jsonpath={range .metadata.ownerReferences[*]}{.kind}/{.name}({.apiVersion}) {end}'; }

# Crossplane would write the CRD back and own it again, and it would then be deleted along with the provider.
require_crossplane_stopped() {
  definitions=managedresourcedefinitions.apiextensions.crossplane.io
  definition=$(kubectl get crd "$definitions" --ignore-not-found -o name)
  [ -z "$definition" ] || definition=$(kubectl get "$definitions" "$1" --ignore-not-found -o name)
  if [ -n "$definition" ]; then
    paused=$(kubectl get "$definition" -o 'jsonpath={.metadata.annotations.crossplane\.io/paused}')
    [ "$paused" = true ] ||
      refuse "Crossplane would take $1 back. Run: kubectl annotate $definition crossplane.io/paused=true"
  fi
  case $1 in *.upbound.io) ;; *) return ;; esac
  replicas=$(kubectl get deployments --all-namespaces -l app=crossplane -o 'jsonpath={.items[?(@.spec.replicas>0)].metadata.name}')
  pods=$(kubectl get pods --all-namespaces -l app=crossplane --field-selector status.phase=Running -o name)
  [ -z "$replicas$pods" ] ||
    refuse "Crossplane is running, and would take $1 back. Scale it to zero, and wait until its pods have gone."
}

require_no_owner() {
  left=$(owners "$1")
  [ -z "$left" ] || refuse "$1 and its objects would be deleted along with ${left% }. Stop what restores it, and swap it."
}

# All are looked at before any is changed.
for crd; do
  require_crossplane_stopped "$crd"
  ! $check || require_no_owner "$crd"
done
! $check || exit 0

for crd; do
  ours=$($SLIPWAY crds --apis "$crd")
  version=$(printf '%s\n' "$ours" | kubectl create --dry-run=client -f - -o 'jsonpath={.spec.versions[?(@.storage==true)].name}')
  stored=$(kubectl get crd "$crd" -o 'jsonpath={.status.storedVersions[*]}')

  # Slipway's CRDs have no conversion webhook, so upstream's must convert each object now.
  if [ "$stored" != "$version" ]; then
    kubectl get crd "$crd" -o 'jsonpath={range .spec.versions[*]}{.name}{"\n"}{end}' | grep -qx "$version" ||
      { echo "$crd has no version $version. Upgrade its operator first, or create its objects again." >&2; exit 1; }
    each='{"op":"replace","path":"/spec/versions/{{$i}}/storage","value":{{eq $v.name "'$version'"}}}'
    patch=$(kubectl get crd "$crd" -o "go-template=[{{range \$i, \$v := .spec.versions}}{{if \$i}},{{end}}$each{{end}}]")
    kubectl patch crd "$crd" --type=json -p "$patch"
    # Every API server must have seen that before an object is written.
    sleep 5
    objects=$(kubectl get "${crd%%.*}.$version.${crd#*.}" --all-namespaces -o json)
    case $objects in *'"uid"'*) printf '%s\n' "$objects" | kubectl replace -f - ;; esac
    kubectl patch crd "$crd" --subresource=status --type=merge -p '{"status":{"storedVersions":["'"$version"'"]}}'
  fi

  # clusterctl's labels say which objects it moves. One that it leaves behind is deleted with its Cluster.
  labels=$(kubectl get crd "$crd" -o 'go-template={{range $k, $v := .metadata.labels}}{{$k}}={{$v}}{{"\n"}}{{end}}')
  labels=$(printf '%s\n' "$labels" | grep '^clusterctl\.cluster\.x-k8s\.io[/=]' || true)
  # Each label is one word.
  [ -z "$labels" ] || ours=$(printf '%s\n' "$ours" | kubectl label --local --overwrite -f - -o yaml $labels)

  # Not an apply: the old owner references, the other labels and the webhook must all go.
  printf '%s\n' "$ours" | kubectl replace -f -
  require_no_owner "$crd"
done
