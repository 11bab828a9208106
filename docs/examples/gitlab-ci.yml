# Copy this job into .gitlab-ci.yml. HAIRSPRING_IMAGE names your build of packaging/container/Containerfile.
hairspring:
  image: $HAIRSPRING_IMAGE
  script:
    - cc -g -O1 -pthread -o bank bank.c
    - hairspringctl test --seed "$CI_PIPELINE_IID" --output junit=hairspring-junit.xml -- ./bank
  artifacts:
    when: always
    paths:
      - .hairspring/bundles/
    reports:
      junit: hairspring-junit.xml
