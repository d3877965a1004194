# Pushing the tag vX.Y.Z publishes the archives and the image, and makes this repository a Krew index that offers them.
name: Release

on:
  push:
    tags: ['v*']

permissions:
  contents: write

concurrency: release

jobs:
  release:
    runs-on: ubuntu-latest
    env:
      GH_TOKEN: ${{ github.token }}
      DEFAULT_BRANCH: ${{ github.event.repository.default_branch }}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: 20
      - uses: mamba-org/setup-micromamba@v2

      - name: Check that the tag is the package's version
        run: test "$GITHUB_REF_NAME" = "v$(node -p 'require("./package.json").version')"

      - name: Test
        run: .ci/run

      - name: Build the archives and the manifest
        run: npm run package -- --url "$GITHUB_SERVER_URL/$GITHUB_REPOSITORY/releases/download/$GITHUB_REF_NAME"

      - name: Build the image
        run: |
          image="kubectl-ray:${GITHUB_REF_NAME#v}"
          docker build --file deploy/Dockerfile --tag "$image" .
          docker run --rm --read-only "$image" enforce --help
          docker save --output release/kubectl-ray-image.tar "$image"

      - name: Publish them
        run: gh release create "$GITHUB_REF_NAME" release/*.tar.gz release/*.tar plugin.yaml --verify-tag --generate-notes

      # Krew reads plugins/ on the default branch. This comes last, so that it never names a missing archive.
      - name: Update the Krew index
        if: ${{ !contains(github.ref_name, '-') }}
        run: |
          mv plugin.yaml "$RUNNER_TEMP/ray.yaml"
          git fetch --depth=1 origin "$DEFAULT_BRANCH"
          git switch --discard-changes --detach FETCH_HEAD
          mkdir -p plugins
          cp "$RUNNER_TEMP/ray.yaml" plugins/ray.yaml
          cp "$RUNNER_TEMP/ray.yaml" plugin.yaml
          git add plugins/ray.yaml plugin.yaml
          git -c user.name='github-actions[bot]' -c user.email='41898282+github-actions[bot]@users.noreply.github.com' \
            commit --message "Offer $GITHUB_REF_NAME through Krew"
          git push origin "HEAD:$DEFAULT_BRANCH"
