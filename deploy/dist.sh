#!/usr/bin/env bash
# dist.sh DIRECTORY VERSION OS/ARCH...
# Run it through "make dist", which sets GO, MQ_HOME and the cgo flags.
set -euo pipefail
umask 022

dist=$1 version=$2
shift 2
if [[ ! $version =~ ^[0-9][0-9A-Za-z.+-]*$ ]]; then
	echo "VERSION must look like 1.2.0, not '$version'" >&2
	exit 1
fi

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
mkdir "$work/out"

# release KIND OS ARCH
release() {
	local kind=$1 os=$2 arch=$3 cgo=0 tags=''
	local name="boqd-${kind}_${version}_${os}_${arch}"
	if [[ $kind == ibmmq ]]; then cgo=1 tags=ibmmq; fi

	mkdir -p "$work/$name/deploy"
	CGO_ENABLED=$cgo GOOS=$os GOARCH=$arch "$GO" build -tags "$tags" -trimpath \
		-ldflags "-s -X boqd/internal/cli.Version=$version" -o "$work/$name/" ./cmd/boqd
	cp -R README.md CHANGELOG.md config.example.yaml docs "$work/$name"
	cp -R deploy/{install-mq-client.sh,systemd,kubernetes,prometheus,grafana} "$work/$name/deploy"
	chmod -R a+rX "$work/$name"
	tar --create --gzip --owner 0 --group 0 --file "$work/out/$name.tar.gz" --directory "$work" "$name"
	if [[ $os == linux ]]; then debian_package "$kind" "$arch" "$work/$name"; fi
}

# debian_package KIND ARCH FILES
debian_package() {
	local kind=$1 arch=$2 files=$3 root=$3.deb depends='passwd, ca-certificates, tzdata'
	local support='This build has no IBM MQ support: it runs the demo and the commands that use only the database.'
	if [[ $kind == ibmmq ]]; then
		depends+=", libc6 (>= $(getconf GNU_LIBC_VERSION | cut -d ' ' -f 2))"
		support="This build needs IBM's MQ client in /opt/mqm, which /usr/share/boqd/deploy/install-mq-client.sh installs."
	fi

	mkdir -p "$root"/{DEBIAN,usr/bin,usr/share,usr/lib/systemd/system}
	mv "$files/boqd" "$root/usr/bin"
	mv "$files" "$root/usr/share/boqd"
	install -m 0644 deploy/systemd/boqd@.service "$root/usr/lib/systemd/system"
	install -m 0755 deploy/debian/{postinst,prerm} "$root/DEBIAN"
	# With a tilde, 1.2.0-rc1 sorts before 1.2.0.
	cat >"$root/DEBIAN/control" <<-EOF
		Package: boqd-$kind
		Version: ${version/-rc/\~rc}
		Architecture: $arch
		Maintainer: ${MAINTAINER:-boqd}
		Section: net
		Priority: optional
		Depends: $depends
		Provides: boqd
		Conflicts: boqd-ibmmq, boqd-nomq
		Replaces: boqd-ibmmq, boqd-nomq
		Description: retries and parks the messages on an IBM MQ backout queue
		 $support
	EOF
	dpkg-deb --root-owner-group -Zgzip --build "$root" "$work/out/boqd-${kind}_${version}_${arch}.deb" >/dev/null
}

for platform in "$@"; do
	release nomq "${platform%/*}" "${platform#*/}"
done
# IBM's client comes with programs; the stand-in, which no release may be built on, has none.
if [[ -d $MQ_HOME/bin ]]; then
	release ibmmq "$("$GO" env GOHOSTOS)" "$("$GO" env GOHOSTARCH)"
else
	echo "No MQ build, since IBM's client is not in $MQ_HOME: run deploy/install-mq-client.sh, or set MQ_HOME." >&2
fi

(cd "$work/out" && sha256sum boqd-* | tee "boqd_${version}_SHA256SUMS")
mkdir -p "$dist"
mv "$work"/out/* "$dist"
