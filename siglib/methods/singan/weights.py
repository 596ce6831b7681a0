"""The pretrained network behind FID."""

from siglib.nn.downloads import Download

INCEPTION = Download(
    purpose="FID",
    repository="timm/inception_v3.tv_in1k",
    revision="393d84cc85c467d8fbc0dc81a65c04e87a32572c",
    megabytes=96,
)
