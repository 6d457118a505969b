#include <opencv2/imgproc.hpp>

extern "C" const char *blur(void *source, void *result, int side, double sigma, int, size_t repeats)
{
    const cv::Mat from(side, side, CV_8UC4, source);
    cv::Mat to(side, side, CV_8UC4, result);
    while (repeats--)
        cv::GaussianBlur(from, to, {}, sigma, sigma, cv::BORDER_REPLICATE);
    return nullptr;
}
