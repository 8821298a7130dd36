version: "2"
linters:
  default: standard
  enable: [bodyclose, depguard, errorlint, misspell, nolintlint, revive, rowserrcheck, sloglint, unconvert]
  settings:
    depguard:
      rules:
        settings-library:
          files: ["!**/internal/config/**"]
          deny:
            - { pkg: github.com/spf13/viper, desc: viper stays in internal/config }
        test-helpers:
          files: ["!$test", "!**/test/**", "!**/*test/*.go"]
          deny:
            - { pkg: boqd/internal/message/messagetest, desc: the binary must not link test code }
            - { pkg: boqd/internal/store/storetest, desc: the binary must not link test code }
        binding:
          files: ["!**/internal/mq/ibm/**"]
          deny:
            - { pkg: github.com/ibm-messaging/mq-golang, desc: the binding stays in internal/mq/ibm }
    sloglint:
      static-msg: true
      key-naming-case: snake
  exclusions:
    presets: [std-error-handling]
formatters:
  enable: [gofumpt]
  settings:
    gofumpt:
      module-path: boqd
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
