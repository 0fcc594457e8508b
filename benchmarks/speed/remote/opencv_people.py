"""STEP: run OpenCV's stock people detector on each image that standard input names."""

import sys
import time

import cv2

cv2.setNumThreads(1)
detector = cv2.HOGDescriptor()
detector.setSVMDetector(cv2.HOGDescriptor_getDefaultPeopleDetector())
for path in sys.stdin:
    image, start = cv2.imread(path.rstrip("\n")), time.process_time()
    detector.detectMultiScale(image, winStride=(8, 8), padding=(16, 16), scale=float(sys.argv[1]))
    print(time.process_time() - start, flush=True)
