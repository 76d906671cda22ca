package bundle

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"context"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-containerregistry/pkg/v1/types"

	"github.com/lanyard-dev/lanyard/internal/base/images"
)

// testdata/v1.tar was made by the first release, and is never made again. It is signed by testdata/v1.pub.
func firstFormat(t testing.TB) ([]byte, *PublicKey) {
	data, dataErr := os.ReadFile("testdata/v1.tar")
	text, _ := os.ReadFile("testdata/v1.pub")
	key, err := ParsePublicKey(text)
	if dataErr != nil || err != nil {
		t.Fatal(dataErr, err)
	}
	return data, key
}

func readWhole(data []byte, key *PublicKey) (*Bundle, error) {
	b, err := read(bytes.NewReader(data), int64(len(data)), key)
	if err != nil {
		return nil, err
	}
	return b, b.Verify(context.Background())
}

func TestTheFirstFormatOpensForEver(t *testing.T) {
	b, err := readWhole(firstFormat(t))
	if err != nil {
		t.Fatal(err)
	}
	const digest = "sha256:616eceaa9955088c1cac65ac2e02e7d6a8eeed69ef26e0f7af61d134e674b9ee"
	source, err := b.source("v1.tar")
	if err != nil || source.Application.Name != "shop" || b.Digest() != digest || len(b.Images) != 1 || len(b.Omitted) != 1 {
		t.Fatalf("got %+v and %v", b.Summary(), err)
	}
	if pins, err := images.ReadPins(source.Files); err != nil || pins[b.Images[0].Name] != b.Images[0].Digest.String() {
		t.Errorf("its images are pinned to %v: %v", pins, err)
	}
}

func TestNoByteCanBeChangedOrCutOff(t *testing.T) {
	data, _ := firstFormat(t)
	for i := range data {
		if _, err := readWhole(data[:i], nil); err == nil {
			t.Fatalf("the first %d of %d bytes pass for a bundle", i, len(data))
		}
		data[i] ^= 1
		// A header's checksum is followed by a byte that means nothing.
		if _, err := readWhole(data, nil); err == nil && !bytes.HasPrefix(data[i:], []byte("!0")) {
			t.Fatalf("a change of byte %d goes unnoticed", i)
		}
		data[i] ^= 1
	}
}

type entry struct {
	tar.Header
	content string
}

func file(name, content string) entry {
	return entry{tar.Header{Typeflag: tar.TypeReg, Name: name, Size: int64(len(content))}, content}
}

func repack(data []byte, change func([]entry) []entry) []byte {
	var entries []entry
	for in := tar.NewReader(bytes.NewReader(data)); ; {
		header, err := in.Next()
		if err != nil {
			break
		}
		content, _ := io.ReadAll(in)
		entries = append(entries, file(header.Name, string(content)))
	}
	var packed bytes.Buffer
	out := tar.NewWriter(&packed)
	for _, e := range change(entries) {
		_ = out.WriteHeader(&e.Header)
		_, _ = io.WriteString(out, e.content)
	}
	_ = out.Close()
	return packed.Bytes()
}

type badBundle struct {
	data []byte
	want string
}

func badBundles(data []byte) []badBundle {
	with := func(e entry) []byte { return repack(data, func(all []entry) []entry { return append(all, e) }) }
	edited := func(i int, edit func(string) string) []byte {
		return repack(data, func(all []entry) []entry {
			e := &all[(i+len(all))%len(all)]
			*e = file(e.Name, edit(e.content))
			return all
		})
	}
	blob := blobsFolder + strings.Repeat("a", 64)
	return []badBundle{
		{with(file("../outside", "x")), "a path that no bundle has"},
		{with(file("/outside", "x")), "a path that no bundle has"},
		{with(file(blobsFolder+"../../../outside", "x")), "a path that no bundle has"},
		{with(entry{Header: tar.Header{Typeflag: tar.TypeSymlink, Name: blob, Linkname: "../../../outside"}}), "is a link"},
		{with(entry{Header: tar.Header{Typeflag: tar.TypeLink, Name: blob, Linkname: indexEntry}}), "is a link"},
		{with(file(indexEntry, "{}")), "is there twice"},
		{with(file(blob, "x")), "is not in the list of contents"},
		{edited(-1, func(s string) string { return s + "x" }), "its stated size is"},
		{edited(1, func(s string) string { return strings.Replace(s, "web:", "bad:", 1) }), "index.json disagrees"},
		{edited(1, func(s string) string { return s + strings.Repeat(" ", maxDocumentBytes) }), "larger than the limit"},
		{repack(data, func(all []entry) []entry { return all[:len(all)-1] }), "is missing"},
		{append(bytes.Clone(data), "more"...), "data after the end"},
		{[]byte("kind: Application"), "it is not a bundle"},
	}
}

func TestBadArchivesAreRefused(t *testing.T) {
	data, key := firstFormat(t)
	for _, bad := range badBundles(data) {
		if _, err := readWhole(bad.data, key); err == nil || !strings.Contains(err.Error(), bad.want) {
			t.Errorf("got %v, want %q", err, bad.want)
		}
	}
	if _, err := parseContents([]byte(`{"format": "lanyard.dev/bundle/v2", "images": 1}`)); err == nil || !strings.Contains(err.Error(), "upgrade Lanyard") {
		t.Errorf("a later format gives %v", err)
	}
}

func TestWhatIsHeldInMemoryIsBounded(t *testing.T) {
	data, _ := firstFormat(t)
	crowded := repack(data, func(all []entry) []entry {
		for i := range maxEntries {
			all = append(all, file(fmt.Sprintf("%s%064x", blobsFolder, i), ""))
		}
		return all
	})
	if _, err := readWhole(crowded, nil); err == nil || !strings.Contains(err.Error(), "100000 entries") {
		t.Errorf("too many entries give %v", err)
	}
	large := newDocument(types.OCIImageIndex, []byte("{}"+strings.Repeat(" ", maxDocumentBytes-2)))
	b := &Bundle{artifact: &artifact{}, entries: map[string]*io.SectionReader{entryOf(large.Blob): io.NewSectionReader(bytes.NewReader(large.data), 0, large.Size)}}
	b.Images = slices.Repeat([]Image{{"web:1", large.Blob}}, 20_000)
	if err := b.readTrees(); err == nil || !strings.Contains(err.Error(), "manifests come to more than") {
		t.Errorf("one large manifest under many names gives %v", err)
	}
}

func TestBadFilesOfAnApplicationAreRefused(t *testing.T) {
	link := zip.FileHeader{Name: "link"}
	link.SetMode(fs.ModeSymlink)
	for want, header := range map[string]zip.FileHeader{
		"leaves its folder":       {Name: "../outside"},
		"is a link":               link,
		"is compressed":           {Name: "a", Method: zip.Deflate},
		"larger than its archive": {Name: "a", UncompressedSize64: 1 << 40},
	} {
		var packed bytes.Buffer
		out := zip.NewWriter(&packed)
		_, _ = out.CreateRaw(&header)
		_ = out.Close()
		if _, err := unpackFiles(packed.Bytes()); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

// FuzzRead wants no panic, and that whatever passes the key is what was signed.
func FuzzRead(f *testing.F) {
	data, key := firstFormat(f)
	signed, err := readWhole(data, key)
	if err != nil {
		f.Fatal(err)
	}
	f.Add(data)
	for _, bad := range badBundles(data) {
		f.Add(bad.data[:min(len(bad.data), 2*len(data))])
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		if b, err := readWhole(data, nil); err == nil {
			b.Summary()
			_, _ = b.source("fuzz.tar")
		}
		if b, err := readWhole(data, key); err == nil && (b.Digest() != signed.Digest() || len(b.entries) != len(signed.entries)) {
			t.Errorf("%+v passes for %+v", b.Summary(), signed.Summary())
		}
	})
}

// FuzzParts reaches the parsers that digests shield from FuzzRead. Whoever makes an unsigned bundle chooses those digests.
func FuzzParts(f *testing.F) {
	data, _ := firstFormat(f)
	repack(data, func(all []entry) []entry {
		for _, e := range all {
			f.Add([]byte(e.content))
		}
		return nil
	})
	f.Fuzz(func(t *testing.T, data []byte) {
		if contents, err := parseContents(data); err == nil && !fs.ValidPath(contents.File) {
			t.Errorf("the Application's file is %q", contents.File)
		}
		_, _ = inputOf(document{data: data}, "app.yaml", "fuzz.tar")
		for _, kind := range []types.MediaType{types.OCIManifestSchema1, types.OCIImageIndex} {
			_, _ = readTree(Image{Blob: newDocument(kind, data).Blob}, func(Blob) ([]byte, error) { return data, nil })
		}
	})
}
